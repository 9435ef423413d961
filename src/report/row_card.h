#pragma once

#include <string>

#include "grade/graded_row.h"

namespace repjudge {

// One row as HTML: its texts with the evidence highlighted, and its grades. However long the texts, it stays short.
std::string row_card(const GradedRow& row, const Standard& standard);

}  // namespace repjudge
