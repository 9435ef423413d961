#include "stats/corrected_mean.h"

#include <algorithm>
#include <cmath>

#include "stats/intervals.h"

namespace repjudge {
namespace {

// A small sample often holds none of a rare error, and its variance is then zero. As in Bonett and Price's interval for
// paired proportions, the interval is taken with this many imagined rows of the worst error in each direction. They
// count for nothing in a large sample.
constexpr double imagined = 1.5;

}  // namespace

void CorrectedMean::add(std::optional<double> prediction, std::optional<double> label) {
  const auto share = [&](double value) { return (value - lowest_) / (highest_ - lowest_); };
  const double f = prediction ? share(*prediction) : 0.5;
  rows_ += 1;
  all_f_ += f;
  all_ff_ += f * f;
  if (!label) return;
  const double y = share(*label);
  labelled_ += 1;
  f_ += f;
  ff_ += f * f;
  y_ += y;
  yy_ += y * y;
  fy_ += f * y;
}

// PPI++ (Angelopoulos, Duchi and Zrnic, 2023): trust · mean(f) on the other rows, plus mean(y − trust · f) on the
// sample.
Estimate CorrectedMean::estimate() const {
  const double n = labelled_, others = rows_ - n;
  if (n == 0) return {NAN, lowest_, highest_};
  const double spread = all_ff_ / rows_ - std::pow(all_f_ / rows_, 2), covariance = fy_ / n - f_ * y_ / (n * n);
  const double trust = spread > 1e-12 ? std::clamp(covariance / spread * others / rows_, 0.0, 1.0) : 0;
  const double predicted = others > 0 ? trust * (all_f_ - f_) / others : 0;
  const double errors = y_ - trust * f_, squares = yy_ - 2 * trust * fy_ + trust * trust * ff_;

  const double padded = n + 2 * imagined;
  const double mean_error = (errors + imagined * (1 - trust)) / padded;
  const double error_spread = (squares + imagined * (1 + trust * trust)) / padded - mean_error * mean_error;
  const double variance = error_spread / padded + (others > 0 ? trust * trust * spread / others : 0);
  const double margin = student_quantile(0.975, n) * std::sqrt(variance);

  const auto on_scale = [&](double share) { return std::lerp(lowest_, highest_, std::clamp(share, 0.0, 1.0)); };
  const double value = predicted + errors / n, centre = predicted + mean_error;
  return {on_scale(value), on_scale(std::min(value, centre - margin)), on_scale(std::max(value, centre + margin))};
}

}  // namespace repjudge
