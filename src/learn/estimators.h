#pragma once

#include "learn/classifier.h"
#include "learn/linear_model.h"

namespace repjudge {

// Both minimise the summed loss plus half the squared weights, as scikit-learn's do at C = 1. The model has an output
// for each class; with two classes, the first stays zero.
LinearModel fit_logistic(const Classified& rows);
// Squared hinge, one class against the rest, with the bias penalised like a weight.
LinearModel fit_linear_svm(const Classified& rows);

// One hidden layer of rectified units.
std::vector<LinearModel> fit_mlp(const Classified& rows, uint64_t seed);

// Grown as Breiman's: 100 full trees, each on a bootstrap sample, trying the square root of the features at each split.
std::unique_ptr<Classifier> fit_forest(const Classified& rows, uint64_t seed);
std::unique_ptr<Classifier> load_forest(const NamedArrays& arrays, const std::string& prefix, size_t feature_count,
                                        size_t class_count);

}  // namespace repjudge
