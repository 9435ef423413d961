#include "learn/layer_states.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace repjudge {
namespace {

constexpr size_t stored_poolings = 4;

// One layer's part of an array that starts [layer].
std::span<const float> part_for(std::span<const float> values, std::span<const int> layers, int layer) {
  const size_t place = std::ranges::find(layers, layer) - layers.begin();
  if (place == layers.size()) fail(ErrorKind::model, "layer {} was not read from the backbone", layer);
  const size_t size = values.size() / layers.size();
  return values.subspan(place * size, size);
}

struct Spread {
  double mean = 0, variance = 0;
  float highest = 0;

  static Spread of(std::span<const float> values) {
    if (values.empty()) return {};
    double sum = 0, squares = 0;
    float highest = values.front();
    for (const float value : values) {
      sum += value;
      squares += static_cast<double>(value) * value;
      highest = std::max(highest, value);
    }
    const double mean = sum / values.size();
    return {mean, std::max(squares / values.size() - mean * mean, 0.0), highest};
  }
};

}  // namespace

std::string_view name_of(LayerPooling pooling) {
  constexpr std::array names = {"mean", "last", "min", "max", "concatenated"};
  return names.at(static_cast<size_t>(pooling));
}

std::vector<float> pooled_vector(const LayerStates& states, int layer, LayerPooling pooling) {
  const std::span<const float> pooled = part_for(states.pooled, states.layers, layer);
  const size_t width = pooled.size() / stored_poolings;
  const auto stored = [&](LayerPooling part) { return pooled.begin() + static_cast<size_t>(part) * width; };
  if (pooling != LayerPooling::concatenated) return {stored(pooling), stored(pooling) + width};
  std::vector<float> vector;
  vector.reserve(3 * width);
  for (const LayerPooling part : {LayerPooling::min, LayerPooling::max, LayerPooling::mean}) {
    vector.insert(vector.end(), stored(part), stored(part) + width);
  }
  return vector;
}

std::array<float, 3> vector_statistics(std::span<const float> vector) {
  const Spread spread = Spread::of(vector);
  // With l = Σ e^(v−m) and t = Σ e^(v−m)(v−m), H = ln l − t/l.
  double sum = 0, weighted = 0;
  for (const float value : vector) {
    constexpr float negligible = -60;  // Keeps exp off its slow path for underflow.
    const float gap = std::max(value - spread.highest, negligible), share = std::exp(gap);
    sum += share;
    weighted += share * gap;
  }
  const double norm = std::sqrt((spread.variance + spread.mean * spread.mean) * vector.size());
  return {static_cast<float>(norm), static_cast<float>(spread.variance),
          static_cast<float>(std::log(sum) - weighted / sum)};
}

std::array<float, 3> attention_summary(const LayerStates& states, int layer) {
  const Spread spread = Spread::of(part_for(states.entropy, states.layers, layer));
  return {static_cast<float>(spread.mean), static_cast<float>(std::sqrt(spread.variance)), spread.highest};
}

}  // namespace repjudge
