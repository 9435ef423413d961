#pragma once

#include <optional>
#include <vector>

#include "grade/graded_row.h"
#include "table/value.h"

// What `review` writes: the columns that a person's grade decides, in their place, and the rest after them.
namespace repjudge {

std::vector<Column> reviewed_columns(const Standard& standard);
// `row` has the person's marks, note and place in the random part.
Values reviewed_cells(const GradedRow& row, const Standard& standard);

}  // namespace repjudge
