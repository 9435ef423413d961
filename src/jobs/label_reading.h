#pragma once

#include <array>
#include <optional>

#include "grade/rubric.h"
#include "table/row_batch.h"

namespace repjudge {

inline constexpr Scale pass_or_fail = {0, 1, 0.5};
// Labels with no stated scale are taken to be on the first of these that holds them.
inline constexpr std::array<Scale, 7> usual_scales = {
    {pass_or_fail, {1, 5, 4}, {0, 4, 3}, {0, 5, 4}, {1, 10, 7}, {0, 10, 7}, {0, 100, 70}}};

// A number, or 1 or 0 for a boolean or a word such as pass or no. NaN for a missing label, such as an empty cell or
// n/a. Empty for anything else.
std::optional<double> label_value(const Cell& cell);

}  // namespace repjudge
