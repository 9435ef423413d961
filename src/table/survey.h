#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "table/header.h"
#include "table/table_reader.h"

namespace repjudge {

// The narrowest type that holds a set of cells without changing any.
class CellType {
 public:
  enum class Kind { unknown, boolean, integer, number, text, nested };

  // An untyped cell counts as a number or boolean only if it would be written the same again: 007 and 1.10 are text.
  void add(const Cell& cell, bool untyped);
  Kind kind() const;

 private:
  enum : unsigned { boolean = 1, integer = 2, long_integer = 4, decimal = 8, text = 16, nested = 32 };
  unsigned seen_ = 0;
};

// The types of columns in files that have none.
class Survey {
 public:
  Survey(const TableReader& table, Reach reach);

  // An untyped cell, as a number or boolean if its whole column is.
  Cell typed(std::string_view column, Cell cell) const;

 private:
  NameIndex index_;
  std::vector<CellType> types_;
};

}  // namespace repjudge
