// The engine against transformers. scripts/make_goldens.py wrote the expected states.

#include <algorithm>

#include "engine/fixture.h"
#include "model/safetensors.h"

namespace repjudge::testing {
namespace {

std::vector<int32_t> ids_in(const SafetensorsFile& golden) {
  const std::vector<float> ids = golden.tensor("ids").read_floats();
  return {ids.begin(), ids.end()};
}

// The worst layer's error, with the golden tokens split into a preamble, a lead and a body.
double worst_layer_error(const std::string& name, const ComputeOptions& options, size_t preamble, size_t lead) {
  const SafetensorsFile golden("tests/data/models/" + name + "/golden.safetensors");
  const std::vector<int32_t> ids = ids_in(golden);
  const std::vector<float> hidden = golden.tensor("hidden").read_floats();
  const auto model = tiny_model(name);
  const int depth = model->config().layers;
  const size_t width = model->config().hidden, tokens = ids.size() - preamble;

  Passage passage{{ids.begin() + preamble, ids.begin() + preamble + lead}, {ids.begin() + preamble + lead, ids.end()}};
  for (size_t token = 0; token < tokens; ++token) passage.spans.push_back({token, token + 1});
  Observer silent;
  Engine engine(model, depth, options, silent);
  const Reading reading =
      engine.read(std::span(ids).first(preamble), {&passage, 1}, {.layers = everything(depth).layers}, silent).front();

  double worst = 0;
  for (int layer = 0; layer <= depth; ++layer) {
    const auto expected = std::span(hidden).subspan((layer * ids.size() + preamble) * width, tokens * width);
    worst = std::max(worst, relative_error(std::span(reading.pooled).subspan(reading.offset(layer, 0, 0)), expected));
  }
  return worst;
}

const std::vector<std::string> kModels = {"llama", "llama3", "qwen2", "qwen3"};

TEST_P(EveryBackend, MatchesTransformersAtEveryLayerAndToken) {
  for (const std::string& name : kModels) {
    for (const auto& [dtype, tolerance] : precisions()) {
      for (const auto& [preamble, lead] : {std::pair{0, 0}, {3, 18}, {21, 101}}) {
        EXPECT_LT(worst_layer_error(name, compute(dtype), preamble, lead), tolerance) << name << " " << dtype;
      }
    }
  }
}

TEST_P(EveryBackend, PoolingAndEntropyMatchTransformers) {
  for (const std::string& name : kModels) {
    const SafetensorsFile golden("tests/data/models/" + name + "/golden.safetensors");
    const std::vector<int32_t> ids = ids_in(golden);
    const std::vector<float> hidden = golden.tensor("hidden").read_floats();
    const std::vector<float> entropy = golden.tensor("entropy").read_floats();
    const auto model = tiny_model(name);
    const int depth = model->config().layers - 1;  // Stopping early must not apply the final norm.
    const size_t width = model->config().hidden, heads = model->config().query_heads;
    const Passage passage{{ids.begin(), ids.begin() + 31}, {ids.begin() + 31, ids.end()}, {{10, 90}}};

    std::vector<float> expected;
    for (int pooling = 0; pooling < 4; ++pooling) {
      for (size_t column = 0; column < width; ++column) {
        std::vector<float> states;
        float sum = 0;
        for (size_t token = 10; token < 90; ++token) {
          sum += states.emplace_back(hidden[(depth * ids.size() + token) * width + column]);
        }
        expected.push_back(
            std::array{sum / 80, states.back(), std::ranges::min(states), std::ranges::max(states)}[pooling]);
      }
    }
    for (const auto& [dtype, tolerance] : precisions()) {
      Engine engine(model, depth, compute(dtype), silent);
      const Reading reading = engine.read({}, {&passage, 1}, everything(depth), silent).front();
      EXPECT_LT(relative_error(std::span(reading.pooled).last(4 * width), expected), tolerance) << name;
      EXPECT_LT(relative_error(std::span(reading.entropy).subspan(heads), std::span(entropy).first(depth * heads)),
                tolerance)
          << name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Engine, EveryBackend,
                         ::testing::Values("portable", "avx2", "avx512", "avx512-bf16", "cuda", "emulated-ampere",
                                           "emulated-hopper"),
                         name_of_backend);

TEST(RealWeights, F32MatchesTransformersAtEveryLayer) {
  Observer silent;
  const auto model = Checkpoint::open("HuggingFaceTB/SmolLM2-135M-Instruct", "", silent);
  const SafetensorsFile golden("tests/data/models/smollm2-135m.golden.safetensors");
  const std::vector<int32_t> ids = ids_in(golden);
  const Passage passage{{}, ids, {{0, ids.size()}}};
  const int depth = model->config().layers;
  const size_t width = model->config().hidden, heads = model->config().query_heads;

  Engine engine(model, depth, {.dtype = "f32"}, silent);
  const Reading reading = engine.read({}, {&passage, 1}, everything(depth), silent).front();

  const std::vector<float> mean = golden.tensor("mean").read_floats(), last = golden.tensor("last").read_floats();
  for (int layer = 0; layer <= depth; ++layer) {
    EXPECT_LT(relative_error(reading.at(layer, 0, 0), std::span(mean).subspan(layer * width, width)), 1e-4) << layer;
    EXPECT_LT(relative_error(reading.at(layer, 0, 1), std::span(last).subspan(layer * width, width)), 1e-4) << layer;
  }
  EXPECT_LT(relative_error(std::span(reading.entropy).subspan(heads), golden.tensor("entropy").read_floats()), 1e-4);
}

}  // namespace
}  // namespace repjudge::testing
