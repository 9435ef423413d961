#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace repjudge {

// The values are saved in files. `concatenated` is min, max and mean end to end.
enum class LayerPooling { mean = 0, last = 1, min = 2, max = 3, concatenated = 4 };

inline constexpr std::array layer_poolings = {LayerPooling::mean, LayerPooling::last, LayerPooling::min,
                                              LayerPooling::max, LayerPooling::concatenated};

std::string_view name_of(LayerPooling pooling);

// What a network's layers held for one row. It owns nothing.
struct LayerStates {
  std::span<const int> layers;     // Their numbers.
  std::span<const float> pooled;   // [layer][mean, last, min, max][width]
  std::span<const float> entropy;  // [layer][head]
};

// The pooled vector of the layer with that number.
std::vector<float> pooled_vector(const LayerStates& states, int layer, LayerPooling pooling);
// Its norm, its variance and the entropy of its softmax.
std::array<float, 3> vector_statistics(std::span<const float> vector);
// The mean, deviation and maximum of the heads' entropies.
std::array<float, 3> attention_summary(const LayerStates& states, int layer);

}  // namespace repjudge
