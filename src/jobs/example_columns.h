#pragma once

#include <string>
#include <vector>

#include "repjudge/common_options.h"
#include "table/table_reader.h"

namespace repjudge {

// What a verb needs of each row.
enum class RowShape { question, response, pair, response_or_pair };

// A column that a row may lack. If the input seems not to have it, a pipe's later rows still might, under `fallbacks`.
struct OptionalColumn {
  std::string name;
  std::vector<std::string> fallbacks;
};

// Which column holds each part of an example. A name is empty if there is none.
struct ExampleColumns {
  std::string question, response, rival;
  OptionalColumn input;  // Alpaca's second half of the question.
  OptionalColumn reference, context, id, author, rival_author;
  bool first_is_preferred = false;
};

// Goes by the flags, then by the usual names. Fails if a needed column is missing, or if two could be meant.
ExampleColumns choose_columns(const TableReader& table, const ColumnOptions& options, RowShape shape);

// Whether text in this column is a chat if it parses as one, as it must be in CSV and XLSX.
bool may_hold_chats_as_text(const std::string& column);
bool is_chat_column(const std::string& column);

}  // namespace repjudge
