#include "stats/ranks.h"

#include <algorithm>
#include <cmath>

namespace repjudge {

std::vector<int> dense_ranks(std::span<const double> values) {
  std::vector<std::pair<double, size_t>> order(values.size());
  for (size_t row = 0; row < values.size(); ++row) order[row] = {values[row], row};
  std::sort(order.begin(), order.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<int> ranks(values.size());
  int rank = 0;
  for (size_t place = 0; place < order.size(); ++place) {
    if (place > 0 && order[place].first != order[place - 1].first) ++rank;
    ranks[order[place].second] = rank;
  }
  return ranks;
}

double quantile(std::span<const double> ascending, double share) {
  const double place = share * (ascending.size() - 1);
  const auto below = static_cast<size_t>(place);
  return std::lerp(ascending[below], ascending[std::min(below + 1, ascending.size() - 1)], place - below);
}

}  // namespace repjudge
