#include "grade/grade.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace repjudge {
namespace {

double rescaled(double score, const Scale& from, const Scale& to) {
  if (from.low == to.low && from.high == to.high) return score;
  return to.low + (score - from.low) * (to.high - to.low) / (from.high - from.low);
}

bool is_finite(const AspectGrade& grade) {
  return std::ranges::all_of(std::array{grade.score, grade.pass_probability, grade.range, grade.human},
                             [](std::optional<double> number) { return std::isfinite(number.value_or(0)); });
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

void settle(Grade& grade, const Rubric& rubric) {
  grade.aspects.resize(rubric.aspects.size());
  std::string missing;
  for (size_t i = 0; i < grade.aspects.size(); ++i) {
    if (!is_finite(grade.aspects[i])) grade.aspects[i] = {};
    if (!grade.aspects[i].deciding_score()) missing += (missing.empty() ? " for " : ", ") + rubric.aspects[i].name;
  }
  if (!total_of(grade, rubric)) {
    if (grade.error.empty()) grade.error = "no usable score" + missing;
  } else if (!grade.error.empty()) {
    grade.aspects.assign(rubric.aspects.size(), {});
  }
}

}  // namespace repjudge
