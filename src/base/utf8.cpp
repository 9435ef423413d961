#include "base/utf8.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace repjudge {
namespace {

bool continues_a_character(char byte) { return (byte & 0xc0) == 0x80; }

size_t start_of_character(std::string_view utf8, size_t character) {
  return std::ranges::find_if(utf8, [&](char byte) { return !continues_a_character(byte) && character-- == 0; }) -
         utf8.begin();
}

}  // namespace

size_t characters_in(std::string_view utf8) {
  constexpr uint64_t kLowBits = 0x0101010101010101;
  size_t count = utf8.size();
  // Takes away the continuation bytes, 10xxxxxx, eight at a time.
  for (; utf8.size() >= 8; utf8.remove_prefix(8)) {
    uint64_t word = 0;
    std::memcpy(&word, utf8.data(), sizeof word);
    count -= (((word >> 7) & ~(word >> 6) & kLowBits) * kLowBits) >> 56;
  }
  return count - std::ranges::count_if(utf8, continues_a_character);
}

std::string shortened(std::string_view utf8, size_t first, size_t last) {
  const size_t characters = characters_in(utf8);
  if (characters <= first + last + 1) return std::string(utf8);
  return std::string(utf8.substr(0, start_of_character(utf8, first)))
      .append(last > 0 ? " […] " : "…")
      .append(utf8.substr(start_of_character(utf8, characters - last)));
}

}  // namespace repjudge
