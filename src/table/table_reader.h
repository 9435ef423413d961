#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "repjudge/common_options.h"
#include "table/row_batch.h"

namespace repjudge {

// Streams the rows of all inputs, in order, after --shard and --limit.
class TableReader {
 public:
  virtual ~TableReader() = default;

  // What messages call the input.
  virtual std::string name() const = 0;
  virtual const std::vector<std::string>& columns() const = 0;
  // Up to `max_rows` rows; null at the end.
  virtual std::unique_ptr<RowBatch> next(size_t max_rows) = 0;
  // How many rows there will be in all, estimated from the bytes read so far. Empty for a pipe.
  virtual std::optional<uint64_t> expected_rows() const = 0;
  // Starts again from the first row. A pipe allows it only if opened with Passes::several.
  virtual void rewind() = 0;
};

enum class Passes { one, several };

std::unique_ptr<TableReader> open_table(const InputOptions& options, Passes passes = Passes::one);

// The column that a user means by `name`, whatever its letter case and outer spaces.
std::optional<std::string> find_column(const TableReader& table, std::string_view name);
// The same, or an error that lists the columns and names `flag`.
std::string require_column(const TableReader& table, std::string_view name, std::string_view flag);

}  // namespace repjudge
