#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace repjudge {

struct Character {
  char32_t code;
  size_t size;  // In bytes.
};

// A byte that starts no valid character reads as U+FFFD.
Character character_at(std::string_view text, size_t at);
void append_utf8(std::string& text, char32_t code);

// The ASCII character that a full-width one stands for.
constexpr char32_t narrow_form(char32_t c) { return c >= 0xFF01 && c <= 0xFF5E ? c - 0xFEE0 : c; }
constexpr bool is_han(char32_t c) { return c >= 0x3400 && c <= 0x9FFF; }
bool is_space(char32_t c);
bool is_letter_or_digit(char32_t c);
char32_t lower_case(char32_t c);

std::string_view trim_spaces(std::string_view text);
// In lower case, with full-width forms as ASCII and no spaces.
std::string squeezed(std::string_view text);

}  // namespace repjudge
