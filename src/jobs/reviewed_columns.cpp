#include "jobs/reviewed_columns.h"

#include "table/optional_value.h"

namespace repjudge {
namespace {

void add_total(Values& cells, const std::optional<Total>& total) {
  cells.resize(cells.size() + 2);
  if (!total) return;
  cells.end()[-2] = total->score;
  cells.back() = total->passed;
}

}  // namespace

std::vector<Column> reviewed_columns(const Standard& standard) {
  using enum ColumnType;
  std::vector<Column> columns = {{"winner", text}, {"winner_human", text}, {"winner_machine", text}};
  if (!standard.pairs) {
    columns = {{"total_score", number}, {"passed", boolean}};
    for (const Aspect& aspect : standard.rubric.aspects) columns.push_back({aspect.name + "_human", number});
    columns.insert(columns.end(), {{"total_score_machine", number}, {"passed_machine", boolean}});
  }
  columns.insert(columns.end(),
                 {{"graded_by", text}, {"error", text}, {"review_note", text}, {"review_drawn_from", integer}});
  for (Column& column : columns) column.replaces = true;
  return columns;
}

Values reviewed_cells(const GradedRow& row, const Standard& standard) {
  Values cells;
  bool by_person = row.human.any();
  if (standard.pairs) {
    cells = {text_or_null(by_person ? row.human.winner : row.machine.winner), text_or_null(row.human.winner),
             text_or_null(row.machine.winner)};
  } else {
    const auto total = by_person ? total_of(standard.rubric, row.machine, row.human) : row.machine_total;
    by_person &= total.has_value();
    add_total(cells, total);
    for (const std::optional<double>& score : row.human.scores) cells.push_back(value_of(score));
    add_total(cells, row.machine_total);
  }
  cells.insert(cells.end(),
               {text_or_null(by_person ? "person" : row.graded_by), text_or_null(by_person ? "" : row.error),
                text_or_null(row.note), row.drawn_from ? Value(static_cast<int64_t>(*row.drawn_from)) : Value()});
  return cells;
}

}  // namespace repjudge
