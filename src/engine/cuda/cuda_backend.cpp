#include "engine/cuda/cuda_backend.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/fail.h"
#include "engine/cuda/device_weights.h"
#include "engine/cuda/open_device.h"
#include "engine/rope_angles.h"

namespace repjudge {
namespace {

// Enough for each product to fill a large GPU many times over, and for launches to cost nothing beside them.
constexpr size_t kMostSliceTokens = 32768;
constexpr size_t kFewestSliceTokens = 64;

gpu::HeadShape head_shape(const StoredModel& model) {
  const ModelConfig& config = model.config();
  if (config.head_size > 128) {
    fail(ErrorKind::model, "{} has heads of {} numbers, and --device cuda takes at most 128. Use --device cpu.",
         model.checkpoint->name(), config.head_size);
  }
  return {config.query_heads, config.key_heads, config.head_size, device_width(config.head_size)};
}

gpu::Pooler::Kind kind_of(Pooling pooling) {
  constexpr std::array kKinds = {gpu::Pooler::sum, gpu::Pooler::last, gpu::Pooler::least, gpu::Pooler::greatest};
  return kKinds.at(static_cast<size_t>(pooling));
}

struct Scratch {
  // For a batch. A key's slot is its token's index behind the prefix's tokens, and positions are by slot.
  DeviceArray<int32_t> ids, positions;
  DeviceArray<float> residual, entropy, angles, pooled;
  DeviceArray<gpu::Bf16> keys, values, prefix;
  DeviceArray<gpu::TokenRange> ranges;
  size_t angle_positions = 0;
  uint64_t prefix_serial = 0;
  // For a slice.
  DeviceArray<gpu::Bf16> normal, qkv, queries, mixed, gate_up, gated;
  DeviceArray<gpu::QueryTile> tiles;
  int tile_count = 0;
  std::optional<size_t> tiled_slice;  // By its first token.
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(const StoredModel& model, ThreadPool& threads, Observer& observer)
      : model_(model),
        threads_(threads),
        shape_(head_shape(model)),
        width_(device_width(model.config().hidden)),
        qkv_width_(device_width(model.qkv_width())),
        device_(open_device()),
        weights_(model, *device_, threads, observer) {}

  size_t slice_tokens() const override { return slice_tokens_; }
  // A batch that runs over, to share a question, is still one slice.
  size_t batch_tokens() const override { return slice_tokens_ / 2; }

  bool shrink() override {
    scratch_ = {};
    if (slice_tokens_ <= kFewestSliceTokens) return false;
    slice_tokens_ /= 2;
    return true;
  }

  void embed(const Batch& batch) override {
    batch_ = &batch;
    reserve_scratch();
    upload_positions();
    upload_prefix();
    scratch_.ids.assign(*device_, batch.tokens);
    scratch_.tiled_slice.reset();
    device_->run(gpu::Embedding{weights_.embeddings.matrix.data(), scratch_.ids.data(), scratch_.residual.data(),
                                tokens(), width_});
  }

  void normalize_and_project_qkv(int block, const Slice& slice) override {
    normalize(slice, weights_.blocks[block].attention_norm, scratch_.normal.data());
    project(scratch_.normal, weights_.blocks[block].qkv, slice, scratch_.qkv);
  }

  void attend(int block, const Slice& slice, bool with_entropy) override {
    const size_t prefix = batch_->prefix->length;
    if (slice.first == 0) {
      prepare_heads(block, scratch_.prefix.data() + block * prefix * qkv_width_, nullptr, 0, prefix, nullptr);
    }
    prepare_heads(block, scratch_.qkv.data(), weights_.blocks[block].qkv.bias.data(), prefix + slice.first,
                  slice.length, scratch_.queries.data());
    upload_tiles(slice);
    device_->run(gpu::Attending{
        .shape = shape_,
        .tiles = scratch_.tiles.data(),
        .tile_count = scratch_.tile_count,
        .prefix_count = static_cast<int>(prefix),
        .queries = scratch_.queries.data(),
        .keys = scratch_.keys.data(),
        .values = scratch_.values.data(),
        .out = scratch_.mixed.data(),
        .out_stride = weights_.blocks[block].attention_out.inputs,
        .entropy = with_entropy ? scratch_.entropy.data() + slice.first * shape_.query_heads : nullptr,
    });
  }

  void add_attention_output(int block, const Slice& slice) override {
    project_add(scratch_.mixed, weights_.blocks[block].attention_out, slice);
  }

  void normalize_and_gate(int block, const Slice& slice) override {
    const DeviceLinear& layer = weights_.blocks[block].gate_up;
    normalize(slice, weights_.blocks[block].mlp_norm, scratch_.normal.data());
    project(scratch_.normal, layer, slice, scratch_.gate_up);
    device_->run(gpu::Gating{scratch_.gate_up.data(), layer.bias.data(), scratch_.gated.data(),
                             static_cast<int>(slice.length), layer.outputs / 2});
  }

  void add_mlp_output(int block, const Slice& slice) override {
    project_add(scratch_.gated, weights_.blocks[block].down, slice);
  }

  void normalize_residual() override { normalize({0, batch_->tokens.size()}, weights_.final_norm, nullptr); }

  void copy_projections(int block, const Slice& slice, std::vector<float>& out) override {
    std::vector<gpu::Bf16> rows;
    scratch_.qkv.copy_to(rows, slice.length * qkv_width_);
    std::vector<float> bias(qkv_width_);
    if (const auto& stored = weights_.blocks[block].qkv.bias; stored.data() != nullptr) {
      stored.copy_to(bias, qkv_width_);
    }
    for (size_t token = 0; token < slice.length; ++token) {
      for (size_t i = 0; i < model_.qkv_width(); ++i) out.push_back(from_bf16(rows[token * qkv_width_ + i]) + bias[i]);
    }
  }

  void pool(std::span<const TokenSpan> ranges, std::span<const Pooling> poolings, std::vector<float>& out) override {
    std::vector<gpu::TokenRange> narrow;
    for (const TokenSpan& range : ranges)
      narrow.push_back({static_cast<int>(range.begin), static_cast<int>(range.end)});
    scratch_.ranges.assign(*device_, narrow);
    const int hidden = model_.config().hidden, stride = static_cast<int>(poolings.size()) * hidden;
    scratch_.pooled.reserve(*device_, ranges.size() * stride);
    for (size_t pooling = 0; pooling < poolings.size(); ++pooling) {
      device_->run(gpu::Pooler{kind_of(poolings[pooling]), scratch_.residual.data(), scratch_.ranges.data(),
                               scratch_.pooled.data() + pooling * hidden, static_cast<int>(ranges.size()), width_,
                               hidden, stride});
    }
    scratch_.pooled.copy_to(out, ranges.size() * stride);
  }

  std::span<const float> entropy() override {
    scratch_.entropy.copy_to(entropy_, batch_->tokens.size() * shape_.query_heads);
    return entropy_;
  }

 private:
  int tokens() const { return static_cast<int>(batch_->tokens.size()); }
  size_t key_width() const { return static_cast<size_t>(shape_.key_heads) * shape_.padded_size; }
  float* residual(const Slice& slice) const { return scratch_.residual.data() + slice.first * width_; }

  void reserve_scratch() {
    // Rounded up, so that batches of nearly one size do not each allocate anew.
    const size_t all = round_up(batch_->prefix->length + tokens(), slice_tokens_ / 16);
    const size_t slice = std::min(all, slice_tokens_ + kPieceUnit);
    const size_t intermediate = device_width(model_.config().intermediate);
    scratch_.residual.reserve(*device_, all * width_);
    scratch_.entropy.reserve(*device_, all * shape_.query_heads);
    scratch_.keys.reserve(*device_, all * key_width());
    scratch_.values.reserve(*device_, all * key_width());
    scratch_.normal.reserve(*device_, slice * width_);
    scratch_.qkv.reserve(*device_, slice * qkv_width_);
    scratch_.queries.reserve(*device_, slice * shape_.query_heads * shape_.padded_size);
    scratch_.mixed.reserve(*device_, slice * device_width(shape_.query_heads * shape_.size));
    scratch_.gate_up.reserve(*device_, slice * 2 * intermediate);
    scratch_.gated.reserve(*device_, slice * intermediate);
  }

  void upload_positions() {
    std::vector<int32_t> positions(batch_->prefix->length);
    std::iota(positions.begin(), positions.end(), 0);
    for (const Segment& segment : batch_->segments) {
      for (size_t i = 0; i < segment.length; ++i) positions.push_back(static_cast<int32_t>(segment.position + i));
    }
    scratch_.positions.assign(*device_, positions);
    if (batch_->positions() <= scratch_.angle_positions) return;
    const size_t count = std::max(batch_->positions(), 2 * scratch_.angle_positions);
    std::vector<float> angles(count * shape_.size);
    fill_rope_angles(model_.config(), angles, threads_);
    scratch_.angles.assign(*device_, angles);
    scratch_.angle_positions = count;
  }

  void upload_prefix() {
    const Prefix& prefix = *batch_->prefix;
    if (std::exchange(scratch_.prefix_serial, prefix.serial) == prefix.serial) return;
    std::vector<gpu::Bf16> rows(prefix.projections.size() * prefix.length * qkv_width_);
    for (size_t row = 0; row < prefix.projections.size() * prefix.length; ++row) {
      const std::span block(prefix.projections[row / prefix.length]);
      std::ranges::transform(block.subspan(row % prefix.length * model_.qkv_width(), model_.qkv_width()),
                             &rows[row * qkv_width_], to_bf16);
    }
    scratch_.prefix.assign(*device_, rows);
  }

  void upload_tiles(const Slice& slice) {
    if (scratch_.tiled_slice == slice.first) return;
    const auto slot_of = [&](const Segment& segment) {
      return static_cast<int>(batch_->prefix->length + segment.first);
    };
    std::vector<gpu::QueryTile> tiles;
    for (const Piece& piece : slice.pieces) {
      const Segment& segment = batch_->segments[piece.segment];
      const Segment parent = segment.parent ? batch_->segments[*segment.parent] : Segment();
      for (size_t offset = piece.offset; offset < piece.offset + piece.length; offset += gpu::kTileQueries) {
        tiles.push_back({.first_token = static_cast<int>(segment.first + offset - slice.first),
                         .count = std::min<int>(gpu::kTileQueries, piece.offset + piece.length - offset),
                         .parent_slot = slot_of(parent),
                         .parent_count = static_cast<int>(parent.length),
                         .own_slot = slot_of(segment),
                         .own_offset = static_cast<int>(offset)});
      }
    }
    // The longest first, so that the device ends on short ones.
    std::ranges::stable_sort(tiles, std::greater(),
                             [](const auto& tile) { return tile.parent_count + tile.own_offset; });
    scratch_.tiles.assign(*device_, tiles);
    scratch_.tile_count = static_cast<int>(tiles.size());
    scratch_.tiled_slice = slice.first;
  }

  void normalize(const Slice& slice, const DeviceArray<float>& gain, gpu::Bf16* out) {
    device_->run(gpu::Normalization{residual(slice), gain.data(), out, static_cast<int>(slice.length), width_,
                                    model_.config().hidden, model_.config().norm_epsilon});
  }

  // The bias is left to the kernel that reads the result.
  void project(const DeviceArray<gpu::Bf16>& input, const DeviceLinear& layer, const Slice& slice,
               const DeviceArray<gpu::Bf16>& out) {
    device_->run(gpu::Multiplication{input.data(), layer.matrix.data(), out.data(), nullptr,
                                     static_cast<int>(slice.length), layer.inputs, layer.outputs});
  }

  void project_add(const DeviceArray<gpu::Bf16>& input, const DeviceLinear& layer, const Slice& slice) {
    const int count = static_cast<int>(slice.length);
    device_->run(gpu::Multiplication{input.data(), layer.matrix.data(), nullptr, residual(slice), count, layer.inputs,
                                     layer.outputs});
    if (layer.bias.data() != nullptr)
      device_->run(gpu::BiasAddition{residual(slice), layer.bias.data(), count, width_});
  }

  void prepare_heads(int block, const gpu::Bf16* projections, const float* bias, size_t first_slot, size_t count,
                     gpu::Bf16* queries) {
    device_->run(gpu::HeadPreparation{
        .shape = shape_,
        .projections = projections,
        .stride = qkv_width_,
        .bias = bias,
        .query_gain = weights_.blocks[block].query_norm.data(),
        .key_gain = weights_.blocks[block].key_norm.data(),
        .epsilon = model_.config().norm_epsilon,
        .angles = scratch_.angles.data(),
        .positions = scratch_.positions.data() + first_slot,
        .queries = queries,
        .keys = scratch_.keys.data() + first_slot * key_width(),
        .values = scratch_.values.data() + first_slot * key_width(),
        .tokens = static_cast<int>(count),
    });
  }

  const StoredModel& model_;
  ThreadPool& threads_;
  gpu::HeadShape shape_;
  int width_, qkv_width_;
  std::unique_ptr<gpu::Device> device_;
  DeviceWeights weights_;
  Scratch scratch_;
  size_t slice_tokens_ = kMostSliceTokens;
  const Batch* batch_ = nullptr;
  std::vector<float> entropy_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const StoredModel& model, ThreadPool& threads, Observer& observer) {
  return std::make_unique<CudaBackend>(model, threads, observer);
}

}  // namespace repjudge
