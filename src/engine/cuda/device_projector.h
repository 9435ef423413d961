#pragma once

#include <memory>

#include "engine/cuda/device_weights.h"

namespace repjudge {

// Runs linear layers on a device, in one precision, and owns what passes between their kernels.
class DeviceProjector {
 public:
  virtual ~DeviceProjector() = default;

  // Normalises the residual stream's rows and stores their projections, gated if the layer is.
  virtual void project(float* residual, int tokens, DeviceLinear& layer, gpu::Bf16* out) = 0;
  virtual void project_add(const gpu::Bf16* input, int tokens, DeviceLinear& layer, float* residual) = 0;

  virtual void release_scratch() = 0;
};

std::unique_ptr<DeviceProjector> make_bf16_projector(gpu::Device& device, const ModelConfig& config);

// A layer is encoded when it is first used, and balanced on that first input.
std::unique_ptr<DeviceProjector> make_int8_projector(gpu::Device& device, const ModelConfig& config);

}  // namespace repjudge
