#pragma once

#include <vector>

#include "probe/training/held_out.h"

namespace repjudge {

// The responses' words and pairs of words that occur in two rows or more, with logarithmic counts, smoothed inverse
// document frequencies and rows of length 1.
SparseMatrix tf_idf(std::span<const Example* const> rows);

// What can be had without a model, on the probe's own folds: the majority class, length, TF-IDF, and word overlap where
// the probe reads a reference.
std::vector<HeldOut> run_baselines(const LabelledRows& rows, Workers workers);

}  // namespace repjudge
