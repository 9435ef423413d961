#pragma once

#include <vector>

#include "compute/buffer.h"
#include "compute/thread_pool.h"
#include "engine/cuda/device_array.h"
#include "engine/weights.h"
#include "repjudge/observer.h"

namespace repjudge {

// Rows on the device are padded with zeros to this width, which keeps each one aligned for tensor cores.
constexpr int device_width(size_t width) { return static_cast<int>(round_up(width, 64)); }

gpu::Bf16 to_bf16(float number);

struct DeviceLinear {
  DeviceArray<gpu::Bf16> matrix;
  DeviceArray<float> bias;
  int inputs = 0, outputs = 0;
};

struct DeviceBlock {
  DeviceArray<float> attention_norm, mlp_norm, query_norm, key_norm;
  DeviceLinear qkv, attention_out, gate_up, down;
};

struct DeviceWeights {
  DeviceWeights(const StoredModel& model, gpu::Device& device, ThreadPool& threads, Observer& observer);

  DeviceLinear embeddings;
  std::vector<DeviceBlock> blocks;
  DeviceArray<float> final_norm;
};

}  // namespace repjudge
