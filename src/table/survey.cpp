#include "table/survey.h"

#include "table/numbers.h"

namespace repjudge {

void CellType::add(const Cell& cell, bool untyped) {
  if (cell.kind == Cell::Kind::null || seen_ & text) return;
  if (cell.kind == Cell::Kind::nested) {
    seen_ |= nested;
  } else if (cell.kind == Cell::Kind::text && !untyped) {
    seen_ |= text;
  } else if (cell.text == "true" || cell.text == "false") {
    seen_ |= boolean;
  } else {
    const NumberFit fit = cell.text.ends_with("Infinity") && !untyped ? NumberFit::decimal : fit_of(cell.text);
    seen_ |= fit == NumberFit::integer                    ? integer
             : fit == NumberFit::decimal                  ? decimal
             : fit == NumberFit::long_integer && !untyped ? long_integer
             : fit == NumberFit::padded && !untyped       ? decimal
                                                          : text;
  }
}

CellType::Kind CellType::kind() const {
  const auto only = [&](unsigned kinds) { return (seen_ & ~kinds) == 0; };
  if (seen_ == 0) return Kind::unknown;
  if (only(boolean)) return Kind::boolean;
  if (only(integer | long_integer)) return Kind::integer;
  if (only(integer | decimal)) return Kind::number;
  return only(nested) ? Kind::nested : Kind::text;
}

Survey::Survey(const TableReader& table, Reach reach)
    : index_(table.columns_within(reach)), types_(table.columns_within(reach).size()) {
  std::vector<Field> fields;
  table.look_ahead(reach, [&](const RowBatch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      batch.fields(row, fields);
      for (const auto& [name, cell] : fields) {
        if (const auto column = index_.find(name)) types_[*column].add(cell, batch.storage() == RowBatch::Storage::csv);
      }
    }
  });
}

Cell Survey::typed(std::string_view column, Cell cell) const {
  const auto found = index_.find(column);
  if (!found || types_[*found].kind() == CellType::Kind::text) return cell;
  // A pipe's later rows may not be like those that were surveyed.
  CellType own;
  own.add(cell, true);
  if (own.kind() == CellType::Kind::boolean) cell.kind = Cell::Kind::boolean;
  if (own.kind() == CellType::Kind::integer || own.kind() == CellType::Kind::number) cell.kind = Cell::Kind::number;
  return cell;
}

}  // namespace repjudge
