#include "stats/paired_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace repjudge {

double paired_p_value(std::span<const double> differences) {
  constexpr double steps = 840;  // Divisible by 1 to 8, so that differences of whole levels are not rounded.
  double largest = 0;
  for (const double difference : differences) largest = std::max(largest, std::abs(difference));
  if (largest < 1e-12) return 1;

  // chances[s] is the chance that the differences with a positive sign sum to s.
  std::vector<double> chances = {1};
  size_t observed = 0;
  for (const double difference : differences) {
    const size_t size = std::lround(std::abs(difference) / largest * steps);
    if (difference > 0) observed += size;
    chances.resize(chances.size() + size);
    for (size_t sum = chances.size(); sum-- > 0;) {
      chances[sum] = (chances[sum] + (sum >= size ? chances[sum - size] : 0)) / 2;
    }
  }
  return std::min(1.0, std::accumulate(chances.begin() + observed, chances.end(), 0.0));
}

}  // namespace repjudge
