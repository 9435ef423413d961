#pragma once

#include <vector>

#include "compute/buffer.h"
#include "compute/matrix_product.h"
#include "engine/batch.h"
#include "engine/cpu/attention_kernels.h"
#include "engine/weights.h"

namespace repjudge {

// Keeps one block's keys and values for a batch, and shares out the work of attending to them.
class Attention {
 public:
  Attention(const StoredModel& model, AttentionKernels kernels, ThreadPool& threads);

  void start(const Batch& batch);
  // `projections` and `out` hold the slice's tokens. `entropy`, if not null, holds the whole batch's.
  void attend(int block, const Slice& slice, MatrixView<float> projections, MatrixView<float> out, float* entropy);

 private:
  void extend_angles(size_t positions);
  // Valid until the next call.
  HeadRecipe recipe(const std::vector<float>& gain);
  KeyStore store_of(size_t key_head) const;
  void store_keys(int block, const Slice& slice, MatrixView<float> projections);

  const StoredModel& model_;
  AttentionKernels kernels_;
  ThreadPool& threads_;
  size_t head_size_, padded_size_;

  Buffer<float> angles_;
  size_t angle_positions_ = 0;
  Buffer<float> gain_, prefix_projections_;  // Copies, since kernels read a little past the end.

  const Batch* batch_ = nullptr;
  std::vector<size_t> first_slots_;  // By segment. The prefix starts at slot 0.
  size_t slots_ = 0;
  Buffer<Word> keys_, values_;
  Buffer<float> factors_;
};

}  // namespace repjudge
