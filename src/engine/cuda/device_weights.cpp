#include "engine/cuda/device_weights.h"

#include <algorithm>
#include <bit>

namespace repjudge {
namespace {

constexpr size_t kRowsPerRead = 64;

struct Uploader {
  gpu::Device& device;
  ThreadPool& threads;

  DeviceArray<float> padded(std::vector<float> numbers) const {
    numbers.resize(device_width(numbers.size()));
    DeviceArray<float> array;
    array.assign(device, numbers);
    return array;
  }

  // Stacks the parts' rows, each part starting at a multiple of `alignment`.
  DeviceLinear stacked(std::initializer_list<const StoredLinear*> parts, size_t alignment = 1) const {
    size_t outputs = 0;
    for (const StoredLinear* part : parts) outputs += round_up(part->outputs(), alignment);
    const size_t inputs = (*parts.begin())->inputs();
    DeviceLinear layer{.inputs = device_width(inputs), .outputs = device_width(outputs)};
    std::vector<gpu::Bf16> matrix(static_cast<size_t>(layer.outputs) * layer.inputs);
    std::vector<float> bias;

    size_t first_row = 0;
    for (const StoredLinear* part : parts) {
      threads.for_each(divide_up(part->outputs(), kRowsPerRead), [&](size_t task, int /*worker*/) {
        const size_t first = task * kRowsPerRead, count = std::min(kRowsPerRead, part->outputs() - first);
        std::vector<float> rows(count * inputs);
        part->matrix.read_floats(first * inputs, rows);
        for (size_t row = 0; row < count; ++row) {
          std::ranges::transform(std::span(rows).subspan(row * inputs, inputs),
                                 &matrix[(first_row + first + row) * layer.inputs], to_bf16);
        }
      });
      if (!part->bias.empty()) {
        bias.resize(layer.outputs);
        std::ranges::copy(part->bias, &bias[first_row]);
      }
      first_row += round_up(part->outputs(), alignment);
    }
    layer.matrix.assign(device, matrix);
    layer.bias.assign(device, bias);
    return layer;
  }
};

}  // namespace

gpu::Bf16 to_bf16(float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  return (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

DeviceWeights::DeviceWeights(const StoredModel& model, gpu::Device& device, ThreadPool& threads, Observer& observer) {
  const Uploader upload{device, threads};
  const StoredLinear table{model.embeddings};
  embeddings = upload.stacked({&table});
  for (const StoredBlock& block : model.blocks) {
    observer.stop_if_cancelled();
    blocks.push_back({.attention_norm = upload.padded(block.attention_norm),
                      .mlp_norm = upload.padded(block.mlp_norm),
                      .query_norm = upload.padded(block.query_norm),
                      .key_norm = upload.padded(block.key_norm),
                      .qkv = upload.stacked({&block.query, &block.key, &block.value}),
                      .attention_out = upload.stacked({&block.attention_out}),
                      .gate_up = upload.stacked({&block.gate, &block.up}, device_width(1)),
                      .down = upload.stacked({&block.down})});
  }
  final_norm = upload.padded(model.final_norm);
}

}  // namespace repjudge
