#include "judge/win_rate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/utf8.h"
#include "judge/unicode.h"
#include "stats/intervals.h"

namespace repjudge {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// Squashed, so that a few very long answers do not decide the fit.
std::vector<double> squashed(const std::vector<double>& differences) {
  const double squares = std::inner_product(differences.begin(), differences.end(), differences.begin(), 0.0);
  const double typical = std::max(1.0, std::sqrt(squares / static_cast<double>(differences.size())));
  std::vector<double> values(differences.size());
  std::ranges::transform(differences, values.begin(), [&](double d) { return std::tanh(d / typical); });
  return values;
}

// logit p = intercept + slope · x, by Newton's method.
struct LogisticLine {
  // Keeps the slope finite when the longer answer always wins.
  static constexpr double slope_penalty = 0.01;

  LogisticLine(std::span<const double> x, std::span<const double> y) {
    for (int round = 0; round < 200; ++round) {
      double g0 = 0, g1 = -slope_penalty * slope, h00 = 1e-9, h01 = 0, h11 = slope_penalty;
      for (size_t i = 0; i < x.size(); ++i) {
        const double p = at(x[i]), weight = p * (1 - p);
        g0 += y[i] - p;
        g1 += (y[i] - p) * x[i];
        h00 += weight;
        h01 += weight * x[i];
        h11 += weight * x[i] * x[i];
      }
      const double determinant = h00 * h11 - h01 * h01;
      inverse00 = h11 / determinant;
      inverse01 = -h01 / determinant;
      const double step0 = inverse00 * g0 + inverse01 * g1, step1 = inverse01 * g0 + h00 / determinant * g1;
      const double size = std::hypot(step0, step1);
      intercept += step0 / std::max(1.0, size);
      slope += step1 / std::max(1.0, size);
      if (size < 1e-9) break;
    }
  }

  double at(double x) const { return logistic(intercept + slope * x); }
  // How far one point moves the intercept.
  double influence(double x, double y) const { return (inverse00 + inverse01 * x) * (y - at(x)); }

  double intercept = 0, slope = 0;
  double inverse00 = 0, inverse01 = 0;  // The first row of the inverse Hessian.
};

}  // namespace

void WinRate::add(const Example& pair, const std::optional<Preference>& winner) {
  points_.push_back(winner == Preference::b ? 1 : (winner == Preference::a ? 0 : 0.5));
  extra_characters_.push_back(static_cast<double>(characters_in(*pair.rival)) -
                              static_cast<double>(characters_in(pair.response)));
  questions_.push_back(question_numbers_(std::hash<std::string>()(squeezed(pair.question))));
}

Estimate WinRate::plain() const { return bounded_mean(points_, questions_); }

std::optional<Estimate> WinRate::controlled_for_length() const {
  if (questions() < 3 || std::ranges::min(extra_characters_) > 0 || std::ranges::max(extra_characters_) < 0) {
    return std::nullopt;
  }
  const Estimate raw = plain();
  if (raw.value == 0 || raw.value == 1) return raw;

  const std::vector<double> x = squashed(extra_characters_);
  const LogisticLine line(x, points_);
  std::vector<double> influences(questions());
  for (size_t i = 0; i < x.size(); ++i) influences[questions_[i]] += line.influence(x[i], points_[i]);
  const auto clusters = static_cast<double>(questions());
  const double squares = std::inner_product(influences.begin(), influences.end(), influences.begin(), 0.0);
  // The sandwich variance shrinks to nothing when the fit is perfect, so the model's own is its floor.
  const double variance = std::max(squares * clusters / (clusters - 2), line.inverse00);
  const double margin = student_quantile(0.975, clusters - 2) * std::sqrt(variance);
  return Estimate{line.at(0), logistic(line.intercept - margin), logistic(line.intercept + margin)};
}

void PositionBias::add(const std::optional<Preference>& when_a_first, const std::optional<Preference>& when_b_first) {
  if (!when_a_first || !when_b_first) return;
  const int pair = pairs_.empty() ? 0 : pairs_.back() + 1;
  for (const auto& [pick, first] : {std::pair(*when_a_first, Preference::a), std::pair(*when_b_first, Preference::b)}) {
    if (pick != Preference::a && pick != Preference::b) continue;
    picked_first_.push_back(pick == first ? 1 : 0);
    pairs_.push_back(pair);
  }
}

size_t PositionBias::first_picks() const { return std::ranges::count(picked_first_, 1.0); }

Estimate PositionBias::share() const { return bounded_mean(picked_first_, pairs_); }

}  // namespace repjudge
