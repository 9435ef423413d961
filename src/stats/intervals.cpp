#include "stats/intervals.h"

#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <vector>

#include "stats/numbering.h"

namespace repjudge {
namespace {

constexpr boost::math::policies::policy<boost::math::policies::promote_double<false>> in_double;

double beta_quantile(double a, double b, double probability) {
  return boost::math::ibeta_inv(a, b, probability, in_double);
}

// The counts need not be whole.
Estimate clopper_pearson(double rate, double trials, double confidence) {
  const double tail = (1 - confidence) / 2, successes = rate * trials, failures = (1 - rate) * trials;
  return {rate, successes > 0 ? beta_quantile(successes, failures + 1, tail) : 0,
          failures > 0 ? beta_quantile(successes + 1, failures, 1 - tail) : 1};
}

}  // namespace

Estimate binomial_rate(uint64_t successes, uint64_t trials, double confidence) {
  if (trials == 0) return {NAN, 0, 1};
  return clopper_pearson(static_cast<double>(successes) / trials, trials, confidence);
}

// Korn and Graubard (1998): an exact binomial interval, at the number of coin flips that would have the same variance.
// As in Agresti and Coull's interval, the variance is taken with a few imagined groups at each end of the range, which
// stand for what a small sample may have missed. Independent wins and losses get exactly the binomial interval.
Estimate bounded_mean(std::span<const double> values, std::span<const int> groups, double lowest, double highest,
                      double confidence) {
  if (values.empty()) return {NAN, lowest, highest};
  struct Group {
    double rows = 0, sum = 0;
  };
  const std::vector<int> numbers = renumbered(groups, values.size());
  std::vector<Group> totals(number_count(numbers));
  const double rows = values.size();
  double sum = 0, typical_size = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    const double share = (values[row] - lowest) / (highest - lowest);
    totals[numbers[row]].rows += 1;
    totals[numbers[row]].sum += share;
    sum += share;
  }
  for (const Group& group : totals) typical_size += group.rows * group.rows / rows;

  const double imagined = -std::log((1 - confidence) / 2) / 1.8;  // About 2 at 95%; enough that all ties is covered.
  const double padded_rows = rows + 2 * imagined * typical_size;
  const double centre = (sum + imagined * typical_size) / padded_rows;
  double squares = imagined * typical_size * typical_size * (centre * centre + (1 - centre) * (1 - centre));
  for (const Group& group : totals) squares += std::pow(group.sum - centre * group.rows, 2);
  const double flips = centre * (1 - centre) * padded_rows * rows / squares;

  const Estimate share = clopper_pearson(sum / rows, flips, confidence);
  return {std::lerp(lowest, highest, share.value), std::lerp(lowest, highest, share.low),
          std::lerp(lowest, highest, share.high)};
}

double student_quantile(double probability, double degrees_of_freedom) {
  // t² / (ν + t²) follows a beta distribution.
  const double share = beta_quantile(0.5, degrees_of_freedom / 2, std::abs(2 * probability - 1));
  return std::copysign(std::sqrt(degrees_of_freedom * share / (1 - share)), probability - 0.5);
}

}  // namespace repjudge
