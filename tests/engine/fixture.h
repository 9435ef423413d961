#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "compute/instruction_set.h"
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

// The conformance suite: each of its tests runs on every instruction set that this processor has.
class EveryBackend : public ::testing::TestWithParam<InstructionSet> {
 protected:
  void SetUp() override {
    if (GetParam() > best_instruction_set()) GTEST_SKIP() << "this processor lacks " << name_of(GetParam());
    setenv("REPJUDGE_ISA", std::string(name_of(GetParam())).c_str(), 1);
  }
  void TearDown() override { unsetenv("REPJUDGE_ISA"); }

  Observer silent;
};

}  // namespace repjudge::testing
