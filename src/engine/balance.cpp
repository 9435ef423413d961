#include "engine/balance.h"

#include <algorithm>
#include <cmath>

namespace repjudge {
namespace {

// The states of a sequence's first tokens are unlike all others.
constexpr size_t kSinkTokens = 2;

}  // namespace

std::vector<float> balance_gain(MatrixView<const float> sample, std::span<float> gain) {
  std::vector<double> energies(sample.columns);
  for (size_t token = kSinkTokens; token < sample.rows; ++token) {
    const float* row = sample.row(token);
    double total = 1e-20;
    for (size_t i = 0; i < sample.columns; ++i) total += static_cast<double>(row[i]) * row[i];
    for (size_t i = 0; i < sample.columns; ++i) energies[i] += std::pow(row[i] * gain[i], 2) / total;
  }
  std::vector<double> sorted = energies;
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  std::vector<float> factors(gain.size(), 1);
  for (size_t i = 0; i < sample.columns && median > 0; ++i) {
    // The floor keeps a channel that the sample happened not to use from being blown up.
    factors[i] = static_cast<float>(std::sqrt(std::sqrt(energies[i] / median + 0.25)));
    gain[i] /= factors[i];
  }
  return factors;
}

}  // namespace repjudge
