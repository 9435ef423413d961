#include "engine/cpu/cpu_backend.h"

#include <algorithm>
#include <cmath>

#include "engine/cpu/attention.h"
#include "engine/cpu/projector.h"
#include "engine/forward.h"
#include "engine/pooling.h"

namespace repjudge {
namespace {

// A thread's share of a slice, and of what passes between its steps, stays near that thread's caches.
constexpr size_t kSliceTokensPerThread = 256;
// With many threads, tasks are cut from the weights instead, and scratch stays within about 100 MB.
constexpr size_t kMostSliceTokens = 2048;

// Several slices a batch let a block's weights be fetched from memory once for all of them.
constexpr size_t kSlicesPerBatch = 8;
constexpr size_t kMostBatchTokens = 4096;

// Pooling is shared out by columns too, so that one long row uses many threads.
constexpr size_t kPoolingColumns = 256;

// Rows of floats, padded with zeros as the kernels need.
class Activations {
 public:
  // The extra cache line keeps a tile's rows out of one cache set when the width is a power of two.
  explicit Activations(size_t width) : width_(width), stride_(round_up(width, kWidthUnit) + 16) {}

  void reserve(size_t rows) { numbers_.reserve(rows * stride_); }
  float* row(size_t index) const { return numbers_.data() + index * stride_; }
  MatrixView<float> rows(size_t first, size_t count) const { return {row(first), count, width_, stride_}; }

 private:
  size_t width_, stride_;
  Buffer<float> numbers_;
};

Pending<float> ready(std::vector<float> numbers) {
  return [numbers = std::move(numbers)] { return std::span(numbers); };
}

struct Block {
  Linear qkv, attention_out, gate_up, down;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(const StoredModel& model, Precision precision, ThreadPool& threads, Observer& observer)
      : model_(model),
        threads_(threads),
        hidden_size_(model.config().hidden),
        kernels_(product_kernels(chosen_instruction_set(), precision)),
        projector_(kernels_, model.config().norm_epsilon, threads),
        attention_(model, attention_kernels(chosen_instruction_set(), precision), threads),
        residual_(hidden_size_),
        qkv_(model.qkv_width()),
        mixed_(static_cast<size_t>(model.config().query_heads) * model.config().head_size),
        gated_(model.config().intermediate),
        loaders_(threads.size()) {
    for (const StoredBlock& stored : model.blocks) {
      blocks_.push_back(
          {.qkv = Linear({&stored.query, &stored.key, &stored.value}, false, stored.attention_norm, kernels_),
           .attention_out = Linear({&stored.attention_out}, false, {}, kernels_),
           .gate_up = Linear({&stored.gate, &stored.up}, true, stored.mlp_norm, kernels_),
           .down = Linear({&stored.down}, false, {}, kernels_)});
    }
    if (precision == Precision::f32) return;
    std::vector<Linear*> layers;
    for (Block& block : blocks_) {
      layers.insert(layers.end(), {&block.qkv, &block.attention_out, &block.gate_up, &block.down});
    }
    projector_.keep_packed(layers);
    read_balancing_sample(*this, model, observer);
  }

  size_t slice_tokens() const override { return std::min(kSliceTokensPerThread * threads_.size(), kMostSliceTokens); }
  size_t batch_tokens() const override { return std::min(kSlicesPerBatch * slice_tokens(), kMostBatchTokens); }

  void embed(const Batch& batch) override {
    tokens_ = batch.tokens.size();
    residual_.reserve(tokens_);
    for (Activations* scratch : {&qkv_, &mixed_, &gated_}) {
      scratch->reserve(std::min(tokens_, slice_tokens() + kPieceUnit));
    }
    entropy_.reserve(tokens_ * model_.config().query_heads);
    attention_.start(batch);
    threads_.for_each(tokens_, [&](size_t token, int worker) {
      float* row = residual_.row(token);
      loaders_[worker].fetch(model_.embeddings, batch.tokens[token], 1);
      loaders_[worker].widen(kernels_, 0, row, round_up(hidden_size_, kWidthUnit));
      if (!std::all_of(row, row + hidden_size_, [](float number) { return std::isfinite(number); })) {
        model_.embeddings.fail_not_finite();
      }
    });
  }

  void normalize_and_project_qkv(int block, const Slice& slice) override {
    projector_.project(residual(slice), blocks_[block].qkv, Finish::store, qkv_.rows(0, slice.length));
  }

  void attend(int block, const Slice& slice, bool with_entropy) override {
    attention_.attend(block, slice, qkv_.rows(0, slice.length), mixed_.rows(0, slice.length),
                      with_entropy ? entropy_.data() : nullptr);
  }

  void add_attention_output(int block, const Slice& slice) override {
    projector_.project(mixed_.rows(0, slice.length), blocks_[block].attention_out, Finish::add, residual(slice));
  }

  void normalize_and_gate(int block, const Slice& slice) override {
    projector_.project(residual(slice), blocks_[block].gate_up, Finish::gate, gated_.rows(0, slice.length));
  }

  void add_mlp_output(int block, const Slice& slice) override {
    projector_.project(gated_.rows(0, slice.length), blocks_[block].down, Finish::add, residual(slice));
  }

  void normalize_residual() override {
    threads_.for_each(tokens_, [&](size_t token, int /*worker*/) {
      float* row = residual_.row(token);
      double squares = 0;
      for (size_t i = 0; i < hidden_size_; ++i) squares += static_cast<double>(row[i]) * row[i];
      const auto factor = static_cast<float>(1 / std::sqrt(squares / hidden_size_ + model_.config().norm_epsilon));
      for (size_t i = 0; i < hidden_size_; ++i) row[i] *= factor * model_.final_norm[i];
    });
  }

  void copy_projections(int /*block*/, const Slice& slice, std::vector<float>& out) override {
    for (size_t token = 0; token < slice.length; ++token) {
      out.insert(out.end(), qkv_.row(token), qkv_.row(token) + model_.qkv_width());
    }
  }

  Pending<float> pool(std::span<const TokenSpan> ranges, std::span<const Pooling> poolings) override {
    std::vector<float> out(ranges.size() * poolings.size() * hidden_size_);
    const size_t parts = divide_up(hidden_size_, kPoolingColumns);
    threads_.for_each(ranges.size() * parts, [&](size_t task, int /*worker*/) {
      const size_t range = task / parts, column = task % parts * kPoolingColumns;
      const size_t width = std::min(kPoolingColumns, hidden_size_ - column);
      for (size_t token = ranges[range].begin; token < ranges[range].end; ++token) {
        for (size_t pooling = 0; pooling < poolings.size(); ++pooling) {
          pool_into(&out[(range * poolings.size() + pooling) * hidden_size_ + column], residual_.row(token) + column,
                    width, token == ranges[range].begin ? Pooling::last : poolings[pooling]);
        }
      }
    });
    return ready(std::move(out));
  }

  Pending<float> entropy() override {
    return ready({entropy_.data(), entropy_.data() + tokens_ * model_.config().query_heads});
  }

 private:
  MatrixView<float> residual(const Slice& slice) const { return residual_.rows(slice.first, slice.length); }

  const StoredModel& model_;
  ThreadPool& threads_;
  size_t hidden_size_;
  ProductKernels kernels_;
  Projector projector_;
  Attention attention_;
  std::vector<Block> blocks_;

  size_t tokens_ = 0;
  Activations residual_, qkv_, mixed_, gated_;
  Buffer<float> entropy_;
  std::vector<RowLoader> loaders_;  // By worker.
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const StoredModel& model, Precision precision, ThreadPool& threads,
                                          Observer& observer) {
  return std::make_unique<CpuBackend>(model, precision, threads, observer);
}

}  // namespace repjudge
