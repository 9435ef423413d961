#pragma once

#include <memory>
#include <string>
#include <vector>

#include "learn/classifier.h"
#include "learn/layer_states.h"
#include "learn/linear_model.h"
#include "learn/standardizer.h"

namespace repjudge {

struct PipelineChoice {
  std::vector<int> layers;  // In the order they were added.
  LayerPooling pooling = LayerPooling::mean;
  bool attention = false;
  ClassifierKind classifier = ClassifierKind::logistic;
};

// For each chosen layer: the pooled vector's principal components, its statistics and perhaps the attention summary.
// They are standardised, and a classifier reads them.
struct LayerPipeline {
  PipelineChoice choice;
  size_t class_count = 0;
  std::vector<LinearModel> projections;  // One for each layer.
  Standardizer standardizer;
  std::shared_ptr<const Classifier> classifier;

  // `states` must hold the chosen layers, and may hold others.
  std::vector<double> probabilities(const LayerStates& states) const;

  void save(NamedArrays& arrays, const std::string& prefix) const;
  static LayerPipeline load(const NamedArrays& arrays, const std::string& prefix);
};

struct SearchTarget {
  std::vector<int> classes;  // For each row, from 0.
  size_t class_count;
};

// Fits a given choice, with no search.
LayerPipeline fit_pipeline(const PipelineChoice& choice, std::span<const LayerStates> rows, const SearchTarget& target,
                           uint64_t seed, Workers workers = {});

}  // namespace repjudge
