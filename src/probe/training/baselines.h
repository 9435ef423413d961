#pragma once

#include <vector>

#include "probe/training/held_out.h"

namespace repjudge {

// What can be had without a model, on the probe's own folds: the majority class, length, TF-IDF, and word overlap where
// the probe reads a reference.
std::vector<HeldOut> run_baselines(const LabelledRows& rows, Workers workers);

}  // namespace repjudge
