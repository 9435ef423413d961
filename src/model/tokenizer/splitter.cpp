#include "model/tokenizer/splitter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/fail.h"
#include "model/tokenizer/unicode_tables.h"

namespace repjudge {
namespace {

constexpr std::string_view gpt2_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

std::string pcre2_message(int code) {
  PCRE2_UCHAR message[256] = {};
  pcre2_get_error_message(code, message, sizeof message);
  return reinterpret_cast<const char*>(message);
}

// Rewrites an Oniguruma pattern for PCRE2, and refuses syntax that the two may read differently.
std::string translated(std::string_view pattern, const Json& step) {
  std::string out;
  bool in_class = false;
  const auto at = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return pattern.starts_with(start); });
  };
  const auto emit = [&](std::string_view text, size_t consumed) {
    out += text;
    pattern.remove_prefix(consumed);
  };
  const auto emit_class = [&](std::string_view members, size_t consumed) {
    emit(in_class ? std::string(members) : fmt::format("[{}]", members), consumed);
  };
  const auto ambiguous = [&] {
    if (in_class) return at({"\\", "[", "&&"});
    return at({"\\", "^", "$", "[]", "[^]", "}+", "}?", "{,", "(*"}) ||
           (at({"(?"}) && !at({"(?:", "(?i:", "(?!", "(?="}));
  };

  while (!pattern.empty()) {
    if (at({"\\p{L}"})) {
      emit_class(letter_class, 5);
    } else if (at({"\\p{N}"})) {
      emit_class(number_class, 5);
    } else if (at({"\\s"})) {
      emit_class(space_class, 2);
    } else if (at({"\\S"}) && !in_class) {
      emit_class(fmt::format("^{}", space_class), 2);
    } else if (at({"\\r", "\\n", "\\t"}) ||
               (at({"\\"}) && pattern.size() > 1 && std::ispunct(static_cast<unsigned char>(pattern[1])) != 0)) {
      emit(pattern.substr(0, 2), 2);
    } else if (ambiguous()) {
      step.refuse(fmt::format("the split pattern is not supported, from \"{}\" on. Choose another backbone.", pattern));
    } else {
      in_class = in_class ? pattern[0] != ']' : pattern[0] == '[';
      emit(pattern.substr(0, 1), 1);
    }
  }
  return out;
}

}  // namespace

Splitter::Splitter(const Json& pre_tokenizer) {
  if (pre_tokenizer) add_step(pre_tokenizer);
  if (!byte_level_) pre_tokenizer.refuse("it has no ByteLevel step. Only byte-level BPE is supported.");
}

void Splitter::add_step(const Json& step) {
  const std::string_view type = step["type"].text();
  const auto refuse = [&](std::string_view detail) {
    step.refuse(fmt::format("the pre-tokenizer {}{} is not supported. Choose another backbone.", type, detail));
  };
  if (byte_level_) refuse(" after ByteLevel");

  if (type == "Sequence") {
    step["pretokenizers"].each_item([&](const Json& inner) { add_step(inner); });
  } else if (type == "Digits") {
    const bool single = step["individual_digits"].flag_or(false);
    add_pattern(fmt::format("[{}{}]{}", number_class, numbers_of_unicode_17, single ? "" : "+"), step);
  } else if (type == "Split") {
    if (step["behavior"].text() != "Isolated") refuse(fmt::format(" with behavior {}", step["behavior"].text()));
    if (!step["pattern"]["Regex"]) refuse(" without a Regex");
    add_pattern(translated(step["pattern"]["Regex"].text(), step), step);
  } else if (type == "ByteLevel") {
    if (step["add_prefix_space"].flag_or(true)) refuse(" with add_prefix_space");
    if (step["use_regex"].flag_or(true)) add_pattern(translated(gpt2_pattern, step), step);
    byte_level_ = true;
  } else {
    refuse("");
  }
}

void Splitter::add_pattern(const std::string& pattern, const Json& step) {
  int error = 0;
  size_t error_offset = 0;
  Pattern code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(), PCRE2_UTF, &error,
                             &error_offset, nullptr),
               pcre2_code_free);
  if (!code) step.refuse(fmt::format("the split pattern is invalid: {}.", pcre2_message(error)));
  uint32_t shortest_match = 0;
  pcre2_pattern_info(code.get(), PCRE2_INFO_MINLENGTH, &shortest_match);
  if (shortest_match == 0) step.refuse("a split pattern that can match no text at all is not supported.");
  pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);  // Where it cannot, pcre2_match interprets the pattern.
  patterns_.push_back(std::move(code));
}

std::vector<std::string_view> Splitter::split(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(pcre2_match_data_create(1, nullptr),
                                                                             pcre2_match_data_free);
  const std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> limits(pcre2_match_context_create(nullptr),
                                                                                    pcre2_match_context_free);
  if (!match || !limits) throw std::bad_alloc();
  // Backing out of one long run of spaces takes a few steps a byte; only a runaway pattern takes more.
  pcre2_set_match_limit(limits.get(), std::min<size_t>(100'000 + 16 * text.size(), UINT32_MAX));
  const size_t* bounds = pcre2_get_ovector_pointer(match.get());

  std::vector<std::string_view> words = {text};
  for (const Pattern& pattern : patterns_) {
    for (std::string_view rest : std::exchange(words, {})) {
      while (!rest.empty()) {
        const int result = pcre2_match(pattern.get(), reinterpret_cast<PCRE2_SPTR>(rest.data()), rest.size(), 0,
                                       PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match.get(), limits.get());
        if (result == PCRE2_ERROR_NOMATCH) break;
        if (result < 0) fail(ErrorKind::model, "the tokenizer's split pattern failed: {}.", pcre2_message(result));
        if (bounds[0] > 0) words.push_back(rest.substr(0, bounds[0]));
        words.push_back(rest.substr(bounds[0], bounds[1] - bounds[0]));
        rest.remove_prefix(bounds[1]);
      }
      if (!rest.empty()) words.push_back(rest);
    }
  }
  return words;
}

}  // namespace repjudge
