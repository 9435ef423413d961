#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "repjudge/common_options.h"
#include "table/row_batch.h"

struct ArrowSchema;

namespace repjudge {

// How far to read ahead for an answer. In JSON a column can first appear in any row.
enum class Reach {
  first_rows,
  files,      // All of every file, but only the first rows of a pipe that is read once, so that it keeps streaming.
  everything  // A pipe is copied to a temporary file.
};

// What is known of the input besides its rows.
struct TableOrigin {
  std::vector<std::filesystem::path> files;
  std::map<std::string, std::string> titles;  // The header's text, where it was empty or repeated and so is no name.
  std::shared_ptr<const ArrowSchema> arrow_schema;  // If all files are Parquet with the same columns and types.
  bool from_spreadsheet = false;
  bool has_untyped_cells = false;
  std::vector<std::string> remarks;
};

// Streams the rows of all inputs, in order, after --shard and --limit.
class TableReader {
 public:
  virtual ~TableReader() = default;

  // What messages call the input.
  virtual std::string name() const = 0;
  virtual const TableOrigin& origin() const = 0;
  // In order of first appearance. Ask before the first next(): after it, a pipe that is read once cannot look ahead.
  const std::vector<std::string>& columns() const { return columns_within(Reach::everything); }
  virtual const std::vector<std::string>& columns_within(Reach reach) const = 0;
  // Shows rows of all shards, without moving next().
  virtual void look_ahead(Reach reach, const std::function<void(const RowBatch&)>& visit) const = 0;

  // Up to `max_rows` rows, or those that a pipe has ready; null at the end.
  virtual std::unique_ptr<RowBatch> next(size_t max_rows) = 0;
  // False when next() would wait for a pipe.
  virtual bool ready() = 0;
  // How many rows there will be in all, estimated from the bytes read so far. Empty for a pipe.
  virtual std::optional<uint64_t> expected_rows() const = 0;
  // Starts again from the first row. A pipe allows it only if opened with Passes::several.
  virtual void rewind() = 0;
  // A promise, made before the first next() and kept until rewind(), to ask for no other cells and write no rows.
  // Parquet then reads only these columns.
  virtual void focus(std::vector<std::string> columns) = 0;
};

enum class Passes { one, several };

std::unique_ptr<TableReader> open_table(const InputOptions& options, Passes passes = Passes::one);

// The column that a user means by `name`, whatever its letter case and outer spaces. If the first rows of JSON do not
// have it as spelled, this reads the whole input.
std::optional<std::string> find_column(const TableReader& table, std::string_view name);
// The same, or an error that lists the columns and names `flag`.
std::string require_column(const TableReader& table, std::string_view name, std::string_view flag);
// Every column within reach that `name` could mean.
std::vector<std::string> columns_named(const TableReader& table, std::string_view name, Reach reach);
// "no {what} in answers.csv (found: id, text). {advice}", or that the input is empty.
[[noreturn]] void fail_for_lack_of(const TableReader& table, std::string_view what, std::string_view advice);

}  // namespace repjudge
