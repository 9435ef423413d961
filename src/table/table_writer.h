#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "repjudge/common_options.h"
#include "repjudge/observer.h"
#include "table/table_reader.h"
#include "table/value.h"

namespace repjudge {

// Writes input rows back unchanged, followed by added columns.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  // Rows must come in input order; some may be skipped, and one may be repeated.
  virtual void write(const RowBatch& batch, size_t row, std::span<const Value> added) = 0;
  // Prints the rows that are waiting, if they go to standard output.
  virtual void flush() {}
  // Makes the file appear. Returns remarks for the summary, such as the number of escaped cells.
  virtual std::vector<std::string> finish() = 0;
};

// Fails if `path` is one of the input's files, under any name.
void refuse_if_input(const std::string& path, const TableReader& input);

// The format is that of the path's extension. Without a path, a terminal gets a readable table and a pipe gets JSON
// Lines, through `observer.print`. Added names get the prefix. Refuses an added name that the input has, and a path
// that is an input.
std::unique_ptr<TableWriter> create_table(const OutputOptions& options, TableReader& input,
                                          const std::vector<Column>& added, Observer& observer);

}  // namespace repjudge
