#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "table/xlsx/workbook.h"

namespace repjudge {

struct SheetCell {
  size_t column;
  Cell shape;  // Its text is set only if it is one of the workbook's shared strings.
  std::string own_text;

  Cell cell() const {
    Cell whole = shape;
    if (!own_text.empty()) whole.text = own_text;
    return whole;
  }
};

struct SheetRow {
  size_t number;                 // From 1.
  std::vector<SheetCell> cells;  // Those that hold something, from left to right.
  size_t bytes = 0;
};

// Cells of one column that are shown as one.
struct MergedCells {
  size_t column, first_row, last_row;
};

// Streams the rows of a sheet that are not blank.
class SheetRows : private XmlHandler {
 public:
  SheetRows(const Workbook& book, const Workbook::Sheet& sheet);

  std::optional<SheetRow> next();
  // They are listed after the last row.
  const std::vector<MergedCells>& merged() const { return merged_; }

 private:
  void open(std::string_view element, Attributes attributes) override;
  void close(std::string_view element) override;
  void text(std::string_view piece) override { collector_.text(piece); }
  void end_cell();

  const Workbook& book_;
  StringCollector collector_;
  std::deque<SheetRow> ready_;
  std::vector<MergedCells> merged_;
  SheetRow row_{};
  size_t next_column_ = 0;
  int64_t style_ = 0;
  std::string type_, formula_;
  bool in_cell_ = false;
  XmlPart part_;
};

}  // namespace repjudge
