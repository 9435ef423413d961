#pragma once

#include <memory>
#include <string>
#include <vector>

#include "repjudge/observer.h"
#include "table/table_reader.h"
#include "table/value.h"

namespace repjudge {

// Rows that a verb made up itself, for code that reads or writes a table. `files` are what they came from, which a
// writer must not replace.
std::unique_ptr<TableReader> memory_table(std::string name, std::vector<std::string> columns,
                                          const std::vector<Values>& rows, std::vector<std::filesystem::path> files);

// Writes all of a table's rows as they are. Returns remarks for the summary.
std::vector<std::string> write_rows(const OutputOptions& output, TableReader& table, Observer& observer);

}  // namespace repjudge
