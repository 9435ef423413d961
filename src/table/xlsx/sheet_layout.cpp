#include "table/xlsx/sheet_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.h"
#include "table/header.h"
#include "table/text.h"

namespace repjudge {
namespace {

using Sheet = Workbook::Sheet;

struct SheetStart {
  const Sheet* sheet;
  std::optional<HeaderRow> header;
  size_t rows_above = 0;
  size_t header_cells = 0;
};

SheetStart read_start(const Workbook& book, const Sheet& sheet) {
  constexpr size_t sampled_rows = 60, sampled_bytes = 128;
  SheetRows rows(book, sheet);
  Grid grid;
  for (size_t previous = 0; grid.size() < sampled_rows;) {
    const auto row = rows.next();
    if (!row) break;
    if (previous > 0 && row->number > previous + 1) grid.emplace_back();
    previous = row->number;
    auto& texts = grid.emplace_back(row->cells.back().column + 1);
    for (const SheetCell& cell : row->cells)
      texts[cell.column] = without_outer_blanks(cell.cell().text).substr(0, sampled_bytes);
  }
  SheetStart start{&sheet, find_header_row(grid)};
  if (!start.header) return start;
  const auto header = grid.begin() + start.header->index;
  start.rows_above = std::count_if(grid.begin(), header, [](auto& row) { return !row.empty(); });
  start.header_cells = std::count_if(header->begin(), header->end(), [](auto& text) { return !text.empty(); });
  return start;
}

const Sheet& sheet_named(const Workbook& book, const std::string& wanted) {
  std::vector<std::string> names;
  for (const Sheet& sheet : book.sheets()) {
    if (folded(sheet.name) == folded(wanted)) return sheet;
    names.push_back(sheet.name);
  }
  if (const int64_t number = whole_number(wanted); number >= 1 && number <= names.size())
    return book.sheets()[number - 1];
  fail(ErrorKind::usage, "no sheet \"{}\" in {} (found: {}). Name one of those with --sheet.", wanted,
       book.package().name, fmt::join(names, ", "));
}

// Notes and legends are passed over. Two sheets that both look like the table are the user's to choose between.
SheetStart choose_sheet(const Workbook& book, bool& is_one_of_several) {
  std::vector<SheetStart> starts;
  for (const Sheet& sheet : book.sheets()) {
    if (sheet.hidden) continue;
    if (const SheetStart start = read_start(book, sheet); start.header) starts.push_back(start);
  }
  if (starts.empty()) return {book.sheets().data()};
  is_one_of_several = starts.size() > 1;
  const auto merit = [](const SheetStart& start) {
    return std::min(start.header->usual_names, 2) * 2 + (start.header_cells > 1);
  };
  const int best =
      merit(*std::max_element(starts.begin(), starts.end(), [&](auto& a, auto& b) { return merit(a) < merit(b); }));
  std::erase_if(starts, [&](const SheetStart& start) { return merit(start) < best; });
  if (starts.size() == 1) return starts[0];
  std::vector<std::string> names;
  names.reserve(starts.size());
  for (const SheetStart& start : starts) names.push_back(start.sheet->name);
  fail(ErrorKind::usage, "more than one sheet of {} could hold the rows: {}. Name one with --sheet.",
       book.package().name, fmt::join(names, ", "));
}

}  // namespace

SheetLayout::SheetLayout(Package package, const std::string& wanted_sheet) : book(std::move(package)) {
  const SheetStart start =
      wanted_sheet.empty() ? choose_sheet(book, is_one_of_several) : read_start(book, sheet_named(book, wanted_sheet));
  sheet = start.sheet;
  rows_above = start.rows_above;
  if (!start.header) return;

  // A note may stand beside the table in any row, and merged cells are listed last.
  SheetRows all(book, *sheet);
  for (size_t above = 0; above < rows_above; ++above) all.next();
  const SheetRow header = all.next().value();
  first_column = header.cells.front().column;
  size_t last_column = header.cells.back().column;
  for (; const auto row = all.next(); ++rows) {
    first_column = std::min(first_column, row->cells.front().column);
    last_column = std::max(last_column, row->cells.back().column);
  }
  titles.resize(last_column + 1 - first_column);
  for (const SheetCell& cell : header.cells) titles[cell.column - first_column] = cell.cell().text;
  merged = all.merged();
  std::erase_if(merged, [&](const MergedCells& cells) { return cells.first_row <= header.number; });
  std::sort(merged.begin(), merged.end(), [](auto& a, auto& b) { return a.first_row < b.first_row; });
}

}  // namespace repjudge
