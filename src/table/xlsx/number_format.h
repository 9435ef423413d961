#pragma once

#include <string>
#include <string_view>

#include "table/row_batch.h"

namespace repjudge {

// As much of a cell's number format as says what the number is. It never rounds a value.
struct NumberFormat {
  enum class Kind { number, date, clock };

  Kind kind = Kind::number;
  size_t digits = 0, decimals = 0;  // "000" shows 7 as 007, and "0.00" shows 1.1 as 1.10.
};

NumberFormat built_in_format(int id);
NumberFormat parse_format(std::string_view code);

// The cell for a stored number. Its text is in `storage`.
Cell formatted(std::string_view stored, const NumberFormat& format, bool counts_from_1904, std::string& storage);

}  // namespace repjudge
