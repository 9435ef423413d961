#include "grade/grade.h"

#include <algorithm>
#include <cmath>

namespace repjudge {
namespace {

double rescaled(double score, const Scale& from, const Scale& to) {
  if (from.low == to.low && from.high == to.high) return score;
  return to.low + (score - from.low) * (to.high - to.low) / (from.high - from.low);
}

}  // namespace

std::optional<Total> total_of(const Grade& grade, const Rubric& rubric) {
  if (grade.aspects.size() != rubric.aspects.size()) return std::nullopt;
  const Scale& scale = rubric.scale;
  double sum = 0, weights = 0;
  bool complete = true;
  for (size_t i = 0; i < rubric.aspects.size(); ++i) {
    const Aspect& aspect = rubric.aspects[i];
    const std::optional<double> score = grade.aspects[i].deciding_score();
    if (!score || !std::isfinite(*score)) {
      if (aspect.veto || aspect.weight > 0) complete = false;
      continue;
    }
    if (aspect.veto && *score < aspect.scale.pass) return Total{static_cast<double>(scale.low), false};
    sum += aspect.weight * rescaled(*score, aspect.scale, scale);
    weights += aspect.weight;
  }
  double mean = sum / weights;
  if (!complete || !std::isfinite(mean)) return std::nullopt;
  // Weights such as 0.1 are inexact, and must not turn a mean of exactly the pass mark into a failure.
  if (std::abs(mean - scale.pass) < 1e-12 * (scale.high - scale.low)) mean = scale.pass;
  return Total{std::clamp<double>(mean, scale.low, scale.high), mean >= scale.pass};
}

}  // namespace repjudge
