#pragma once

#include <memory>
#include <string>

#include "table/destination.h"
#include "table/row_source.h"

namespace repjudge {

// `sheet` is a name or a number from 1. Empty means the sheet that holds the rows.
std::unique_ptr<RowSource> read_xlsx(InputFile& file, const std::string& sheet);

std::unique_ptr<TableWriter> write_xlsx(const Destination& destination);

// Excel's limits.
constexpr size_t sheet_rows = 1 << 20, cell_characters = 32767;

// Excel counts days from the end of 1899, or from 1904 in old Mac workbooks.
constexpr int days_from_1900_to_1970 = 25569, days_from_1904_to_1970 = 24107;

// The character of the escape _xHHHH_ that starts `text`, or -1.
int escaped_character(std::string_view text);

}  // namespace repjudge
