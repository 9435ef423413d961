#include "engine/cuda/device_projector.h"

#include "engine/balance.h"

namespace repjudge {
namespace {

gpu::Norm norm_of(const DeviceLinear& layer, const ModelConfig& config) {
  return {layer.norm_gain.data(), config.hidden, config.norm_epsilon};
}

class Bf16Projector final : public DeviceProjector {
 public:
  Bf16Projector(gpu::Device& device, const ModelConfig& config) : device_(device), config_(config) {}

  void project(float* residual, int tokens, DeviceLinear& layer, gpu::Bf16* out) override {
    const bool gates = layer.finish == gpu::Finish::gate;
    normal_.reserve(device_, static_cast<size_t>(tokens) * layer.inputs);
    if (gates) ungated_.reserve(device_, static_cast<size_t>(tokens) * layer.outputs);
    gpu::Bf16* product = gates ? ungated_.data() : out;
    device_.run(gpu::Normalization{residual, norm_of(layer, config_), normal_.data(), tokens, layer.inputs});
    device_.run(gpu::Multiplication{normal_.data(), layer.matrix.data(), product, nullptr, tokens, layer.inputs,
                                    layer.outputs});
    add_bias(product, tokens, layer);
    if (gates) device_.run(gpu::Gating{product, out, tokens, layer.outputs / 2});
  }

  void project_add(const gpu::Bf16* input, int tokens, DeviceLinear& layer, float* residual) override {
    device_.run(
        gpu::Multiplication{input, layer.matrix.data(), nullptr, residual, tokens, layer.inputs, layer.outputs});
    add_bias(residual, tokens, layer);
  }

  void release_scratch() override {
    normal_ = {};
    ungated_ = {};
  }

 private:
  template <class Number>
  void add_bias(Number* rows, int tokens, const DeviceLinear& layer) {
    if (layer.bias.data() != nullptr)
      device_.run(gpu::BiasAddition<Number>{rows, layer.bias.data(), tokens, layer.outputs});
  }

  gpu::Device& device_;
  const ModelConfig& config_;
  DeviceArray<gpu::Bf16> normal_, ungated_;
};

class Int8Projector final : public DeviceProjector {
 public:
  Int8Projector(gpu::Device& device, const ModelConfig& config) : device_(device), config_(config) {}

  void project(float* residual, int tokens, DeviceLinear& layer, gpu::Bf16* out) override {
    if (layer.encoded.data() == nullptr) encode(layer, balance(layer, residual, tokens));
    multiply(residual, tokens, layer, out, nullptr);
  }

  void project_add(const gpu::Bf16* input, int tokens, DeviceLinear& layer, float* residual) override {
    if (layer.encoded.data() == nullptr) encode(layer, {});
    multiply(input, tokens, layer, nullptr, residual);
  }

  void release_scratch() override {
    input_ = {};
    input_scales_ = {};
  }

 private:
  std::vector<float> balance(DeviceLinear& layer, const float* residual, size_t tokens) {
    const size_t width = layer.inputs;
    const Pending<float> sample = fetch(device_, residual, tokens * width);
    std::vector<float> gain = copy_of(fetch(device_, layer.norm_gain.data(), width));
    std::vector<float> factors =
        balance_gain({sample().data(), tokens, static_cast<size_t>(config_.hidden), width}, gain);
    layer.norm_gain.assign(device_, gain);
    return factors;
  }

  void encode(DeviceLinear& layer, std::span<const float> column_factors) {
    if (!column_factors.empty()) factors_.assign(device_, column_factors);
    layer.encoded.reserve(device_, static_cast<size_t>(layer.outputs) * layer.inputs);
    layer.scales.reserve(device_, round_up(layer.outputs, gpu::kProductOutputs));
    device_.run(gpu::WeightEncoding{layer.matrix.data(),
                                    column_factors.empty() ? nullptr : factors_.data(),
                                    layer.finish,
                                    {layer.encoded.data(), layer.scales.data()},
                                    layer.outputs,
                                    layer.inputs});
    layer.matrix = {};
  }

  template <class Number>
  void multiply(const Number* rows, int tokens, const DeviceLinear& layer, gpu::Bf16* out, float* sums) {
    input_.reserve(device_, static_cast<size_t>(tokens) * layer.inputs);
    input_scales_.reserve(device_, tokens);
    const gpu::EncodedRows input{input_.data(), input_scales_.data()};
    device_.run(gpu::InputEncoding<Number>{rows, norm_of(layer, config_), input, tokens, layer.inputs});
    device_.run(gpu::IntegerMultiplication{input,
                                           {layer.encoded.data(), layer.scales.data()},
                                           layer.bias.data(),
                                           layer.finish,
                                           out,
                                           sums,
                                           tokens,
                                           layer.inputs,
                                           layer.outputs});
  }

  gpu::Device& device_;
  const ModelConfig& config_;
  DeviceArray<int8_t> input_;
  DeviceArray<float> input_scales_, factors_;
};

}  // namespace

std::unique_ptr<DeviceProjector> make_bf16_projector(gpu::Device& device, const ModelConfig& config) {
  return std::make_unique<Bf16Projector>(device, config);
}

std::unique_ptr<DeviceProjector> make_int8_projector(gpu::Device& device, const ModelConfig& config) {
  return std::make_unique<Int8Projector>(device, config);
}

}  // namespace repjudge
