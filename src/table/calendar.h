#pragma once

#include <cstdint>
#include <string>

// ISO 8601 text for a count of ticks since 1970. `per_second` is a power of ten.
namespace repjudge {

constexpr int64_t seconds_a_day = 86400;

std::string date_text(int64_t ticks, int64_t per_second);
std::string timestamp_text(int64_t ticks, int64_t per_second);
// A time of day or a duration: "07:30:00", "36:00:00.25".
std::string clock_text(int64_t ticks, int64_t per_second);

}  // namespace repjudge
