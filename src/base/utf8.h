#pragma once

#include <string>
#include <string_view>

// For text that is valid UTF-8.
namespace repjudge {

size_t characters_in(std::string_view utf8);
// The first and last so many characters, with "…" for what lies between.
std::string shortened(std::string_view utf8, size_t first, size_t last = 0);

}  // namespace repjudge
