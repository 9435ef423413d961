#pragma once

#include <span>
#include <string>
#include <vector>

#include "table/row_batch.h"

// The XML of a workbook with one sheet.
namespace repjudge {

struct WorkbookPart {
  const char* name;
  std::string xml;
};

// Every part but the sheet.
std::vector<WorkbookPart> workbook_parts();

constexpr const char* sheet_part = "xl/worksheets/sheet1.xml";
// Widths are in characters. The first row stays in view.
std::string sheet_start(std::span<const size_t> widths);
// Row 1 is the header. Text is always a string cell, never a formula.
void append_sheet_row(std::string& out, size_t number, std::span<const Cell> cells);
constexpr std::string_view sheet_end = "</sheetData></worksheet>";

}  // namespace repjudge
