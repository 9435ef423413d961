#include "table/destination.h"

#include "base/fail.h"
#include "table/json/json_text.h"
#include "table/text.h"

namespace repjudge {

void Destination::refuse_if_added(std::string_view input_column) const {
  for (const Column& column : added) {
    if (column.replaces || column.name != input_column) continue;
    fail(ErrorKind::usage, "{} already has a column {}. Give the new columns other names, such as with --prefix new_.",
         input.name(), column.name);
  }
}

RowLayout::RowLayout(const Destination& destination, Reach reach)
    : names_(destination.input.columns_within(reach)),
      texts_(destination.added.size()),
      has_all_columns_(reach == Reach::everything) {
  if (names_.empty() && !destination.added.empty()) names_.emplace_back(unreadable_column);
  input_columns_ = names_.size();
  index_ = NameIndex(names_);
  const auto& titles = destination.input.origin().titles;
  for (const std::string& name : names_) {
    destination.refuse_if_added(name);
    titles_.push_back(titles.contains(name) ? titles.at(name) : name);
  }
  for (const Column& column : destination.added) {
    places_.push_back(index_.find(column.name).value_or(titles_.size()));
    if (places_.back() < input_columns_) continue;
    names_.push_back(column.name);
    titles_.push_back(column.name);
  }
}

const std::vector<Cell>& RowLayout::cells(const RowBatch& batch, size_t row, std::span<const Value> added) {
  cells_.assign(std::max<size_t>(titles_.size(), 1), {});
  if (!batch.problem(row).empty()) cells_[0] = {Cell::Kind::text, unreadable_ = with_bad_bytes_spelled(batch.raw(row))};
  batch.fields(row, fields_);
  for (size_t at = 0; at < fields_.size(); ++at) {
    const auto column = at < input_columns_ && names_[at] == fields_[at].name ? at : index_.find(fields_[at].name);
    if (column) cells_[*column] = fields_[at].cell;
    if (column || !has_all_columns_) continue;
    fail(ErrorKind::input, "{}: the column {} was not there at the start. Did the input change?", batch.location(row),
         fields_[at].name);
  }
  for (size_t at = 0; at < added.size(); ++at) cells_[places_[at]] = cell_of_added(added[at], texts_[at]);
  return cells_;
}

}  // namespace repjudge
