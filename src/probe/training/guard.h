#pragma once

#include <optional>
#include <vector>

#include "probe/training/fast_features.h"

namespace repjudge {

// A second linear model, which tells degenerate answers from passing ones. Being apart, it leaves the aspects' weights
// to the real labels.
struct Guard {
  LinearModel model;
  std::vector<double> penalties;  // For each labelled row, from the fit that left its fold out.
};

// Empty if passing rows look too much like degenerate ones, as when the task is to repeat the question.
std::optional<Guard> fit_guard(const Workshop& workshop, const FastFeatures& features, size_t depth);

}  // namespace repjudge
