#include "learn/layer_features.h"

#include <algorithm>

#include "base/fail.h"
#include "learn/pca.h"

namespace repjudge {
namespace {

void write_statistics(std::span<const float> vector, const LayerStates& states, int layer, std::span<float> out) {
  std::ranges::copy(vector_statistics(vector), out.begin());
  std::ranges::copy(attention_summary(states, layer), out.begin() + statistic_count);
}

}  // namespace

LayerTable::LayerTable(std::span<const LayerStates> rows, int layer, LayerPooling pooling)
    : vectors_(rows.size(), pooled_vector(rows.front(), layer, pooling).size()),
      statistics_(rows.size(), 2 * statistic_count) {
  for (size_t row = 0; row < rows.size(); ++row) {
    std::ranges::copy(pooled_vector(rows[row], layer, pooling), vectors_.row(row).begin());
    write_statistics(vectors_.row(row), rows[row], layer, statistics_.row(row));
  }
  require_finite(statistics_.values);
}

LinearModel LayerTable::fit_projection(std::span<const size_t> training_rows) const {
  Matrix training = take_rows(vectors_, training_rows);
  const Standardizer standardizer = Standardizer::fit(training);
  standardizer.apply(training);
  LinearModel projection{principal_components(training, component_count).directions,
                         std::vector<float>(component_count)};
  projection.absorb(standardizer);
  return projection;
}

Matrix LayerTable::features(const LinearModel& projection) const {
  const Matrix components = projection.predict(vectors_);
  Matrix features(vectors_.rows, features_per_layer(true));
  for (size_t row = 0; row < features.rows; ++row) {
    std::ranges::copy(statistics_.row(row), std::ranges::copy(components.row(row), features.row(row).begin()).out);
  }
  return features;
}

std::vector<float> layer_features(const LayerStates& states, int layer, LayerPooling pooling,
                                  const LinearModel& projection) {
  const std::vector<float> vector = pooled_vector(states, layer, pooling);
  if (vector.size() != projection.weights.columns) {
    fail(ErrorKind::model, "layer {} has {} values, but the probe was fitted to {}", layer, vector.size(),
         projection.weights.columns);
  }
  std::vector<float> features(features_per_layer(true));
  for (size_t index = 0; index < component_count; ++index)
    features[index] = static_cast<float>(projection.predict(vector, index));
  write_statistics(vector, states, layer, std::span(features).subspan(component_count));
  return features;
}

Matrix join_layers(std::span<const Matrix* const> layers, std::span<const size_t> rows, bool attention) {
  const size_t width = features_per_layer(attention);
  Matrix joined(rows.size(), layers.size() * width);
  auto out = joined.values.begin();
  for (const size_t row : rows) {
    for (const Matrix* layer : layers) out = std::copy_n(layer->row(row).begin(), width, out);
  }
  return joined;
}

}  // namespace repjudge
