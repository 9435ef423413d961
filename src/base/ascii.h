#pragma once

#include <string>
#include <string_view>

namespace repjudge {

constexpr bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }

// Lowers A to Z and nothing else, whatever the locale.
inline std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

}  // namespace repjudge
