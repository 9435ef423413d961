#include "judge/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <stdexcept>

namespace repjudge {

Pattern::Pattern(const std::string& source) {
  int error = 0;
  size_t offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                            PCRE2_MATCH_INVALID_UTF | PCRE2_CASELESS, &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_) throw std::logic_error("bad pattern: " + source);
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
}

std::optional<Pattern::Match> Pattern::find(std::string_view text, size_t from) const {
  if (from >= text.size()) return std::nullopt;
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data(
      pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
  const int groups =
      pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from, 0, data.get(), nullptr);
  if (groups <= 0) return std::nullopt;
  const size_t* offsets = pcre2_get_ovector_pointer(data.get());
  const auto span = [&](int i) { return text.substr(offsets[2 * i], offsets[2 * i + 1] - offsets[2 * i]); };
  for (int i = 1; i < groups; ++i) {
    if (offsets[2 * i] != PCRE2_UNSET) return Match{span(0), span(i)};
  }
  return Match{span(0), {}};
}

}  // namespace repjudge
