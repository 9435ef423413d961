#include "stats/certify.h"

#include <algorithm>
#include <cmath>

#include "stats/intervals.h"

// Thresholds are tested from the strictest down, in an order that no label affects, and a walk stops at its first
// failure: that is what lets each test spend the walk's whole risk. One walk alone would be fragile, since a single
// wrong row among its first few ends it: at 97% true accuracy it fails to certify 90% more often than not. So a large
// sample shares the risk between walks that start at three depths, and a walk that reaches the next start adds its
// share to it (the fallback procedure for ordered hypotheses).
namespace repjudge {
namespace {

constexpr double kRisk = 0.05;

struct Start {
  size_t rows;
  double risk;
};

size_t fewest_rows(double target, double risk) { return std::ceil(std::log(risk) / std::log(target)); }

bool proves(size_t wrong, size_t rows, double target, double risk) {
  return wrong < rows && binomial_rate(rows - wrong, rows, 1 - 2 * risk).low >= target;
}

std::vector<Start> starts_for(size_t sample_rows, double target) {
  const size_t fewest = fewest_rows(target, kRisk);
  if (sample_rows < 2 * fewest) return {{fewest, kRisk}};
  return {{fewest_rows(target, 0.6 * kRisk), 0.6 * kRisk},
          {std::min(4 * fewest, sample_rows), 0.3 * kRisk},
          {sample_rows, 0.1 * kRisk}};
}

}  // namespace

size_t fewest_rows_to_certify(double target) { return fewest_rows(target, kRisk); }

std::optional<Certificate> certify_threshold(std::vector<ScoredTrial> sample, double target) {
  std::ranges::sort(sample, std::greater(), &ScoredTrial::score);
  const std::vector<Start> starts = starts_for(sample.size(), target);
  auto next_start = starts.begin();

  std::optional<Certificate> best;
  double risk = 0;  // Zero between a failure and the next start.
  size_t wrong = 0, allowed = 0;
  for (size_t rows = 1; rows <= sample.size(); ++rows) {
    wrong += !sample[rows - 1].right;
    const bool last = rows == sample.size();
    if (!last && sample[rows].score == sample[rows - 1].score) continue;

    // Between starts, only a size that allows one more wrong row is worth a test: any other is just a chance to fail.
    bool worth_testing = last;
    for (; next_start != starts.end() && next_start->rows <= rows; ++next_start) {
      risk += next_start->risk;
      worth_testing = true;
    }
    if (risk == 0) continue;
    for (; proves(allowed + 1, rows, target, risk); ++allowed) worth_testing = true;
    if (!worth_testing) continue;

    if (proves(wrong, rows, target, risk)) {
      best = {sample[rows - 1].score, rows, rows - wrong};
    } else {
      risk = 0;
      allowed = 0;
    }
  }
  return best;
}

}  // namespace repjudge
