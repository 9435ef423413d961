#include "stats/bootstrap.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/random.h"
#include "stats/intervals.h"
#include "stats/numbering.h"
#include "stats/ranks.h"

namespace repjudge {
namespace {

// Percentiles need many draws. A large table gets fewer, and an interval from their spread: its figures are close to
// normal, and 100 draws give the width within about 7%.
constexpr size_t most_draws = 1000, fewest_draws = 100, rows_drawn = 20'000'000;

std::vector<float> draw_counts(std::span<const int> groups, size_t group_count, uint64_t seed) {
  Random random(seed);
  std::vector<float> of_group(group_count), of_row(groups.size());
  for (size_t draw = 0; draw < group_count; ++draw) ++of_group[random.below(group_count)];
  for (size_t row = 0; row < groups.size(); ++row) of_row[row] = of_group[groups[row]];
  return of_row;
}

Estimate interval_from(double value, std::vector<double> draws, size_t group_count) {
  const size_t attempted = draws.size();
  std::erase_if(draws, [](double draw) { return std::isnan(draw); });
  if (std::isnan(value) || draws.size() < attempted / 2) return {value, NAN, NAN};
  std::ranges::sort(draws);

  // Resampling few groups understates the spread. This is Hesterberg's (2015) expansion of the interval.
  const double reach = student_quantile(0.975, group_count - 1) * std::sqrt(group_count / (group_count - 1.0));
  double low = 0, high = 0;
  if (attempted == most_draws) {
    const double tail = std::erfc(reach / std::numbers::sqrt2) / 2;
    low = quantile(draws, tail);
    high = quantile(draws, 1 - tail);
  } else {
    const double mean = std::reduce(draws.begin(), draws.end()) / draws.size();
    double squares = 0;
    for (const double draw : draws) squares += (draw - mean) * (draw - mean);
    const double half_width = reach * std::sqrt(squares / (draws.size() - 1));
    low = std::max(value - half_width, draws.front());
    high = std::min(value + half_width, draws.back());
  }
  // Resampling inflates a figure that is a distance, such as calibration error, so its draws can all lie above it.
  return {value, std::min(low, value), std::max(high, value)};
}

}  // namespace

std::vector<Estimate> bootstrap(std::span<const Statistic> statistics, std::span<const int> groups, uint64_t seed,
                                Workers workers) {
  if (statistics.empty()) return {};
  const size_t rows = statistics.front().rows;
  const std::vector<int> numbers = renumbered(groups, rows);
  const size_t group_count = number_count(numbers);

  std::vector<Estimate> estimates;
  for (const Statistic& statistic : statistics) estimates.push_back({statistic.value(), NAN, NAN});
  if (group_count < 2) return estimates;

  std::vector<uint64_t> seeds(std::clamp(rows_drawn / rows, fewest_draws, most_draws));
  std::ranges::generate(seeds, [random = Random(seed)]() mutable { return random.bits(); });
  std::vector<std::vector<double>> draws(statistics.size(), std::vector<double>(seeds.size()));
  workers.for_each(seeds.size(), [&](size_t draw) {
    const std::vector<float> counts = draw_counts(numbers, group_count, seeds[draw]);
    for (size_t index = 0; index < statistics.size(); ++index) draws[index][draw] = statistics[index].weighted(counts);
  });
  for (size_t index = 0; index < statistics.size(); ++index) {
    estimates[index] = interval_from(estimates[index].value, std::move(draws[index]), group_count);
  }
  return estimates;
}

Estimate bootstrap(const Statistic& statistic, std::span<const int> groups, uint64_t seed, Workers workers) {
  return bootstrap(std::span(&statistic, 1), groups, seed, workers).front();
}

}  // namespace repjudge
