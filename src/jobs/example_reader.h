#pragma once

#include <string>
#include <vector>

#include "grade/example.h"
#include "repjudge/common_options.h"
#include "table/table_reader.h"

namespace repjudge {

// What a verb needs of each row.
enum class RowShape { question, response, pair, response_or_pair };

// Finds the columns that hold examples, and decodes rows: plain columns, Alpaca rows, chats and pairs.
class ExampleReader {
 public:
  ExampleReader(const TableReader& table, const ColumnOptions& options, RowShape shape);

  bool has_reference() const;
  bool has_pairs() const;
  // The pairs are chosen and rejected, so `response` is the better one.
  bool first_is_preferred() const;
  // For the summary: "question: prompt, response: output".
  std::string describe() const;

  // One example, which has a `problem` if the row cannot be graded. With --turns all, one for each assistant turn.
  std::vector<Example> read(const RowBatch& batch, size_t row) const;
};

}  // namespace repjudge
