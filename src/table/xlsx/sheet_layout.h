#pragma once

#include <string>
#include <vector>

#include "table/xlsx/sheet_rows.h"

namespace repjudge {

// Which sheet of a workbook holds the table, and where.
struct SheetLayout {
  SheetLayout(Package package, const std::string& wanted_sheet);

  Workbook book;
  const Workbook::Sheet* sheet;
  bool is_one_of_several = false;
  std::vector<std::string> titles;
  size_t first_column = 0;
  size_t rows_above = 0, rows = 0;  // That are not blank: above the header, and below it.
  std::vector<MergedCells> merged;  // From the top down.
};

}  // namespace repjudge
