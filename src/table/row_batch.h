#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace repjudge {

// One input cell. `text` is a string's decoded content, a number or boolean as it was written, or a nested value's
// JSON. It is valid UTF-8, and lasts as long as its batch. CSV has no types, so its cells are all text or null.
struct Cell {
  enum class Kind { null, boolean, number, text, nested };

  Kind kind = Kind::null;
  std::string_view text;
  bool decimal_comma = false;  // In its file, 1,234 is a little over one.
  bool is_date = false;        // Its file holds it as a date or a timestamp, and its text is ISO 8601.
};

// Reads a number, or text that spells one. True, yes, pass and correct are 1, and their opposites 0. Empty for anything
// else, and for NaN and infinity.
std::optional<double> number_in(const Cell& cell);

struct Field {
  std::string_view name;
  Cell cell;
};

// Consecutive rows in their untouched form, so that a writer can give them back as they came. One thread at a time.
class RowBatch {
 public:
  virtual ~RowBatch() = default;

  virtual size_t size() const = 0;
  // Its place in the whole input, from 0, whatever the shard.
  virtual uint64_t row_number(size_t row) const = 0;
  // "answers.csv, line 14"
  virtual std::string location(size_t row) const = 0;
  // Why the row could not be read; empty if it could. Such a row's cells are null, and writers keep its raw text.
  virtual std::string_view problem(size_t row) const = 0;
  // `column` is an exact name. A row that lacks it gives null.
  virtual Cell cell(size_t row, std::string_view column) const = 0;
  // Replaces `out` with all the row's cells, in order.
  virtual void fields(size_t row, std::vector<Field>& out) const = 0;

  // How the file holds a row, for the writer of the same format.
  enum class Storage { json, csv, xlsx, arrow };
  virtual Storage storage() const = 0;
  // The row as written, for JSON and for a row with a problem.
  virtual std::string_view raw(size_t row) const = 0;
  // The batch and row that hold it, where this batch only picks rows from another.
  virtual std::pair<const RowBatch*, size_t> holder(size_t row) const { return {this, row}; }
};

}  // namespace repjudge
