#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace repjudge {

// The first of `bytes` at or after `from`, or the text's size. The readers spend most of their time here.
template <bool or_control_character = false, class... Bytes>
size_t find_any(std::string_view text, size_t from, Bytes... bytes) {
#ifdef __SSE2__
  for (; from + 16 <= text.size(); from += 16) {
    const __m128i block = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + from));
    __m128i hits = (_mm_cmpeq_epi8(block, _mm_set1_epi8(bytes)) | ...);
    if (or_control_character) hits |= _mm_cmpeq_epi8(block, _mm_min_epu8(block, _mm_set1_epi8(0x1f)));
    if (const int mask = _mm_movemask_epi8(hits)) return from + __builtin_ctz(mask);
  }
#endif
  for (; from < text.size(); ++from) {
    if (((text[from] == bytes) || ...)) return from;
    if (or_control_character && static_cast<unsigned char>(text[from]) < 0x20) return from;
  }
  return text.size();
}

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r'; }

constexpr std::string_view without_outer_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// LF, CRLF and CR each end a line.
size_t count_line_ends(std::string_view text);

bool is_valid_utf8(std::string_view text);
// Each byte that is not UTF-8 becomes \xNN, so that nothing is lost.
std::string with_bad_bytes_spelled(std::string_view text);
// Half a surrogate pair, or a number past Unicode, becomes U+FFFD.
void append_character(std::string& out, uint32_t code_point);
// Appends the character of the escape that starts `text`, which is two escapes if it is a surrogate pair. `unit_of`
// gives an escape's UTF-16 unit, or -1. Returns how many bytes were used: 0 if there is no escape.
size_t append_escaped(std::string& out, std::string_view text, size_t escape_size, int (*unit_of)(std::string_view));

// Without letter case, full-width forms, invisible characters or outer spaces.
std::string folded(std::string_view text);
// What column names are compared by: folded, with spaces and hyphens as underscores.
std::string name_key(std::string_view name);

}  // namespace repjudge
