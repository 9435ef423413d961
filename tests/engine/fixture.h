#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "compute/instruction_set.h"
#include "engine/cuda/open_device.h"
#include "engine/engine.h"

namespace repjudge::testing {

inline std::shared_ptr<const Checkpoint> tiny_model(const std::string& name) {
  Observer silent;
  return Checkpoint::open("tests/data/models/" + name, "", silent);
}

inline double relative_error(std::span<const float> got, std::span<const float> expected) {
  double difference = 0, size = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    difference += std::pow(got[i] - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(difference / size);
}

inline FeatureRequest everything(int depth) {
  FeatureRequest request{.poolings = {Pooling::mean, Pooling::last, Pooling::min, Pooling::max},
                         .attention_entropy = true};
  for (int layer = 0; layer <= depth; ++layer) request.layers.push_back(layer);
  return request;
}

// The conformance suite. Its parameter is an instruction set, "cuda", or "emulated-cuda": the same kernels on the CPU.
class EveryBackend : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    setenv("REPJUDGE_PLUGINS", GetParam() == "cuda" ? PLUGIN_FOLDER : EMULATOR_FOLDER, 1);
    if (!on_gpu()) setenv("REPJUDGE_ISA", GetParam().c_str(), 1);
    try {
      chosen_instruction_set();
      if (on_gpu()) open_device();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }
  void TearDown() override {
    for (const char* name : {"REPJUDGE_ISA", "EMULATED_GPU_BYTES", "EMULATED_GPU_FAULT"}) unsetenv(name);
  }

  static bool on_gpu() { return GetParam().ends_with("cuda"); }
  static ComputeOptions compute(const std::string& dtype) {
    return {.dtype = dtype, .device = on_gpu() ? "cuda" : "cpu"};
  }
  // Each precision of this back end, and the relative error that it may have. A product adds about 2^-8 in bf16 and
  // 2^-6.5 in int8, which the tiny models' sharp attention magnifies.
  static std::vector<std::pair<std::string, double>> precisions() {
    if (on_gpu()) return {{"bf16", 0.03}};
    return {{"f32", 1e-4}, {"bf16", 0.03}, {"int8", 0.1}};
  }

  Observer silent;
};

class EveryCpuBackend : public EveryBackend {};
class EmulatedGpu : public EveryBackend {};

}  // namespace repjudge::testing
