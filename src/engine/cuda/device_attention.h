#pragma once

#include <optional>
#include <vector>

#include "engine/cuda/device_weights.h"

namespace repjudge {

// Attention over a batch on a device. It keeps one block's projections of all the batch's tokens.
class DeviceAttention {
 public:
  DeviceAttention(const ModelConfig& config, const HeadLayout& heads, const DeviceWeights& weights, gpu::Device& device,
                  ThreadPool& threads);

  // The batch must outlast the calls below.
  void start(const Batch& batch);

  // Where a slice's projections go, and their copy in the model's order.
  gpu::Bf16* projections(const Slice& slice) const;
  void copy_projections(const Slice& slice, std::vector<float>& out) const;

  void attend(int block, const Slice& slice, gpu::Bf16* out, bool with_entropy);
  Pending<float> entropy() const;

  void release_scratch() { scratch_ = {}; }

 private:
  struct Scratch {
    DeviceArray<gpu::Bf16> projections, prefix;
    DeviceArray<int32_t> positions;  // The prefix's, then the batch's.
    DeviceArray<float> angles, entropy;
    DeviceArray<gpu::QueryTile> tiles;
    size_t angle_positions = 0;
    uint64_t prefix_serial = 0;
    int tile_count = 0;
    std::optional<size_t> tiled_slice;  // By its first token.
  };

  void upload_positions();
  void upload_angles();
  void upload_prefix();
  void upload_tiles(const Slice& slice);
  gpu::HeadRotation rotation(const DeviceArray<float>& gain) const;
  gpu::Bf16* prefix_of(size_t block) const;
  void prepare_keys(size_t block, gpu::Bf16* rows, size_t first_position, size_t count);

  const ModelConfig& config_;
  const HeadLayout& heads_;
  const DeviceWeights& weights_;
  gpu::Device& device_;
  ThreadPool& threads_;
  size_t width_;
  const Batch* batch_ = nullptr;
  Scratch scratch_;
};

}  // namespace repjudge
