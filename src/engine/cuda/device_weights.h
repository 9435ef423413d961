#pragma once

#include <vector>

#include "compute/thread_pool.h"
#include "engine/cuda/device_array.h"
#include "engine/cuda/head_layout.h"
#include "engine/weights.h"
#include "repjudge/observer.h"

namespace repjudge {

gpu::Bf16 to_bf16(float number);

// Its matrix is in bf16, until it is encoded in int8.
struct DeviceLinear {
  gpu::Finish finish = gpu::Finish::store;
  int inputs = 0, outputs = 0;
  DeviceArray<gpu::Bf16> matrix;
  DeviceArray<int8_t> encoded;
  DeviceArray<float> scales, bias;
  DeviceArray<float> norm_gain;  // Empty unless the input first goes through RMSNorm.
};

struct DeviceBlock {
  DeviceArray<float> query_norm, key_norm;
  DeviceLinear qkv, attention_out, gate_up, down;
};

struct DeviceWeights {
  DeviceWeights(const StoredModel& model, const HeadLayout& heads, gpu::Device& device, ThreadPool& threads,
                Observer& observer);

  DeviceLinear embeddings;
  std::vector<DeviceBlock> blocks;
  DeviceArray<float> final_norm;
};

}  // namespace repjudge
