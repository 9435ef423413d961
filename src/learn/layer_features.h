#pragma once

#include <span>
#include <vector>

#include "learn/layer_states.h"
#include "learn/linear_model.h"

namespace repjudge {

// A layer gives a classifier its principal components, three statistics of its vector, and three of its attention.
inline constexpr size_t component_count = 50;
inline constexpr size_t statistic_count = 3;

constexpr size_t features_per_layer(bool attention) { return component_count + statistic_count * (attention ? 2 : 1); }

// One layer and pooling of many rows.
class LayerTable {
 public:
  LayerTable(std::span<const LayerStates> rows, int layer, LayerPooling pooling);

  // Standardising and PCA, fitted to those rows alone.
  LinearModel fit_projection(std::span<const size_t> training_rows) const;
  // [row][features_per_layer(true)]
  Matrix features(const LinearModel& projection) const;

 private:
  Matrix vectors_, statistics_;
};

// The same features for one row, in an order of sums that depends on nothing else.
std::vector<float> layer_features(const LayerStates& states, int layer, LayerPooling pooling,
                                  const LinearModel& projection);

// Those rows of the layers' features, side by side.
Matrix join_layers(std::span<const Matrix* const> layers, std::span<const size_t> rows, bool attention);

}  // namespace repjudge
