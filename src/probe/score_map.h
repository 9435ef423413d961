#pragma once

#include <span>
#include <vector>

#include "grade/grade.h"
#include "learn/calibration.h"

namespace repjudge {

// The nearest level on the score's own side of the pass mark.
int level_of(double score, const Scale& scale);

// Turns a read-out's raw value into an aspect's grade. The score rises strictly with the raw value and stays inside the
// scale, so no two answers tie at an end. It reaches the pass mark where the probability of passing is a half.
struct ScoreMap {
  struct Knot {
    double raw;
    double score;
  };

  Platt probability;
  std::vector<Knot> knots;  // At least one, ascending in both.
  double reach = 1;         // This far past an outer knot, the score is halfway to the scale's end.

  AspectGrade grade(double raw, const Scale& scale) const;
  bool is_valid(const Scale& scale) const;
};

// `raws` must come from out of fold. Levels are made as common as the labels' are. `weights` undo a balancing.
ScoreMap fit_score_map(std::span<const double> raws, std::span<const double> labels, const Scale& scale,
                       std::span<const double> weights = {});

}  // namespace repjudge
