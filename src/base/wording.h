#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Figures as people read them in summaries and progress lines.
namespace repjudge {

// "1,200,000"
std::string with_commas(uint64_t number);
// "1 row", "1,200 rows"
std::string counted(uint64_t number, std::string_view noun);
// "71.4%". Only none is "0%", and only all is "100%".
std::string percent_text(uint64_t part, uint64_t whole);
// "0.25", "3.1", "1,200"
std::string rate_text(double rate);
// "3.2 s", "4 min 10 s", "2 h 5 min"
std::string duration_text(double seconds);

}  // namespace repjudge
