#pragma once

#include <memory>
#include <string_view>

#include "table/destination.h"
#include "table/numbers.h"
#include "table/row_source.h"
#include "table/text_stream.h"

namespace repjudge {

// The separator is found from the first rows. `likely_separator` settles a tie.
std::unique_ptr<RowSource> read_csv(std::unique_ptr<TextStream> text, char likely_separator);

std::unique_ptr<TableWriter> write_csv(const Destination& destination, char separator);

// Whether a spreadsheet would take this cell for a formula, once any apostrophes before it are gone. Such a cell is
// written with one more apostrophe and read with one less, so every text comes back as it was.
inline bool looks_like_formula(std::string_view cell) {
  while (cell.starts_with('\'')) cell.remove_prefix(1);
  if (cell.empty()) return false;
  if (cell[0] == '-') return !is_json_number(cell) && !has_decimal_comma(cell);
  return cell[0] == '=' || cell[0] == '+' || cell[0] == '@' || cell[0] == '\t' || cell[0] == '\r';
}

}  // namespace repjudge
