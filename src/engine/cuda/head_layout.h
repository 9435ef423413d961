#pragma once

#include <vector>

#include "engine/cuda/gpu.h"
#include "engine/weights.h"

namespace repjudge {

// For each of the model's numbers in turn, its place in a row on the device.
using Places = std::vector<int>;

// Where the device keeps the numbers of attention heads. gpu::HeadShape says why.
struct HeadLayout {
  // Refuses heads that the kernels cannot take.
  explicit HeadLayout(const StoredModel& model);

  gpu::HeadShape shape;
  Places in_head;      // Of a query or key.
  Places projections;  // Of a token's queries, keys and values.
  Places mixed;        // Of attention's result.
};

}  // namespace repjudge
