#pragma once

#include <string>
#include <vector>

#include "table/header.h"
#include "table/table_writer.h"

namespace repjudge {

// Holds the text of a row that could not be read, in formats whose cells have types.
constexpr std::string_view unreadable_column = "unreadable_row";

// What every writer is given.
struct Destination {
  OutputOptions options;
  const TableReader& input;
  std::vector<Column> added;  // With their prefix.
  Observer& observer;

  void refuse_if_added(std::string_view input_column) const;
};

// Lays rows out under one header: the input's columns, then the added ones.
class RowLayout {
 public:
  explicit RowLayout(const Destination& destination, Reach reach = Reach::everything);

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& titles() const { return titles_; }
  size_t input_columns() const { return input_columns_; }
  size_t place_of_added(size_t added) const { return places_[added]; }
  // The cells last until the next call. A row that could not be read has its raw text in the first.
  const std::vector<Cell>& cells(const RowBatch& batch, size_t row, std::span<const Value> added);

 private:
  std::vector<std::string> names_, titles_, texts_;
  bool has_all_columns_;
  size_t input_columns_;
  NameIndex index_;
  std::vector<size_t> places_;
  std::vector<Field> fields_;
  std::vector<Cell> cells_;
  std::string unreadable_;
};

}  // namespace repjudge
