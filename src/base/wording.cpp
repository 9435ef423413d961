#include "base/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace repjudge {

std::string with_commas(uint64_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string percent_text(uint64_t part, uint64_t whole) {
  if (part == 0) return "0%";
  if (part == whole) return "100%";
  const double percent = 100.0 * part / whole;
  if (percent < 0.1) return "under 0.1%";
  return fmt::format("{:.1f}%", std::min(percent, 99.9));
}

std::string rate_text(double rate) {
  return rate >= 100 ? with_commas(std::llround(rate)) : fmt::format("{:.{}f}", rate, rate < 1 ? 2 : 1);
}

std::string duration_text(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace repjudge
