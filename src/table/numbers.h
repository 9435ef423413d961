#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace repjudge {

// The length of the JSON number that starts `text`; 0 if there is none.
size_t json_number_length(std::string_view text);
inline bool is_json_number(std::string_view text) { return !text.empty() && json_number_length(text) == text.size(); }

// What it takes to store a number without changing it.
enum class NumberFit {
  none,          // No number, or one that only text can hold: 007, or 25 digits.
  integer,       // Up to 15 digits, which doubles and spreadsheets hold.
  long_integer,  // Needs 64 bits.
  decimal,       // A double prints it the same again.
  padded         // A double holds its value but not its spelling: 1.10, 1E3.
};
NumberFit fit_of(std::string_view text);

// The shortest text that reads back as `value`, with ".0" if it is whole.
std::string decimal_text(double value);
std::string decimal_text(float value);

// Whether this is a number like 4,5, whose comma cannot be a thousands separator.
bool has_decimal_comma(std::string_view text);

}  // namespace repjudge
