#pragma once

#include <span>

#include "compute/thread_pool.h"
#include "model/config.h"

namespace repjudge {

// Fills `table` with [position][a head's cosines, then its sines], from position 0.
void fill_rope_angles(const ModelConfig& config, std::span<float> table, ThreadPool& threads);

}  // namespace repjudge
