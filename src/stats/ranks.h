#pragma once

#include <span>
#include <vector>

namespace repjudge {

// Each value's place among the distinct values, from 0.
std::vector<int> dense_ranks(std::span<const double> values);

// The value below which `share` of the ascending values lie, interpolated between neighbours.
double quantile(std::span<const double> ascending, double share);

}  // namespace repjudge
