#pragma once

#include <span>
#include <vector>

#include "base/random.h"
#include "learn/matrix.h"

// Which rows are worth a label. Each function returns positions in its input, and at most `count` of them.
namespace repjudge {

// The seeding of k-means++: a row is drawn in proportion to its squared distance from the nearest one drawn before.
// That reaches small clusters, and does not chase outliers as taking the farthest would.
std::vector<size_t> diverse_rows(Matrix places, size_t count, Random& random);

// Those whose chance of passing is nearest to a half.
std::vector<size_t> least_certain_rows(std::span<const double> chances, size_t count);

}  // namespace repjudge
