#include "engine/rope_angles.h"

#include <cmath>

namespace repjudge {

void fill_rope_angles(const ModelConfig& config, std::span<float> table, ThreadPool& threads) {
  const size_t half = config.head_size / 2;
  threads.for_each(table.size() / config.head_size, [&](size_t position, int /*worker*/) {
    float* row = &table[position * config.head_size];
    for (size_t i = 0; i < half; ++i) {
      const float angle = static_cast<float>(position) * config.rope_frequencies[i];
      row[i] = std::cos(angle) * config.rope_gain;
      row[half + i] = std::sin(angle) * config.rope_gain;
    }
  });
}

}  // namespace repjudge
