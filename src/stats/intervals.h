#pragma once

#include <cstdint>
#include <span>

#include "stats/estimate.h"

namespace repjudge {

// A rate with its exact (Clopper-Pearson) interval. Each end alone is wrong at most (1 - confidence) / 2 of the time,
// so confidence 0.9 gives one-sided 95% bounds. No trials give NaN in [0, 1].
Estimate binomial_rate(uint64_t successes, uint64_t trials, double confidence = 0.95);

// The mean of values that lie in [lowest, highest], such as wins, ties and losses as 1, 0.5 and 0. Rows of one group
// may be correlated; `groups` numbers them from 0, and empty means that each row is its own. The interval holds for
// small samples: it stays in range, and ten wins of ten do not make it a point.
Estimate bounded_mean(std::span<const double> values, std::span<const int> groups, double lowest = 0,
                      double highest = 1, double confidence = 0.95);

// The value that Student's t stays below with that probability.
double student_quantile(double probability, double degrees_of_freedom);

}  // namespace repjudge
