#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "distill/roles.h"
#include "learn/calibration.h"
#include "learn/design.h"

namespace repjudge {

// What every fit to one list of lessons shares.
struct Coursework {
  std::span<const Lesson> lessons;
  const Design& design;            // One row for each lesson.
  std::span<const int> questions;  // For each row of the whole input. One question's rows are held out together.
  uint64_t seed = 0;
  Workers workers;
};

struct QuickFit {
  LinearModel model;
  std::vector<double> out_of_fold;
};

// A ridge regression with its penalty chosen out of fold. There is one target for each lesson, NaN where it is missing.
QuickFit fit_quickly(const Coursework& work, std::span<const double> targets);

// Gives the chance that the teacher passes a row. It is fitted to the totals, so it takes in weights and vetoes.
struct PassModel {
  LinearModel model;
  Platt chance;  // Of the model's output.
};

PassModel fit_pass_model(const Coursework& work);

}  // namespace repjudge
