#pragma once

#include <span>
#include <vector>

#include "compute/buffer.h"
#include "compute/matrix_product.h"
#include "compute/product_kernels.h"
#include "engine/weights.h"

namespace repjudge {

// Reads rows of a stored matrix as floats, padded with zeros to `padded_width`. One a thread.
class RowLoader {
 public:
  // Fetches consecutive rows in one read.
  void fetch(const StoredTensor& matrix, size_t first_row, size_t rows);
  void widen(const ProductKernels& kernels, size_t fetched_row, float* out, size_t padded_width) const;

 private:
  const StoredTensor* matrix_ = nullptr;
  Buffer<std::byte> raw_;
};

// What one thread needs to pack a panel.
struct PackingScratch {
  RowLoader loader;
  Buffer<float> row;
  Buffer<Word> encoded, panel;
};

// Linear layers that take one input, as the panels of one product.
class Linear {
 public:
  // The parts' outputs follow one another. If `gated`, there are two parts, and each panel has half its rows from each.
  // With a `norm_gain`, the input first goes through RMSNorm.
  Linear(std::vector<const StoredLinear*> parts, bool gated, std::span<const float> norm_gain,
         const ProductKernels& kernels);

  // Padded, or null.
  const float* norm_gain() const { return norm_gain_.empty() ? nullptr : norm_gain_.data(); }

  size_t padded_inputs() const { return padded_inputs_; }
  size_t panel_count() const { return panel_count_; }
  size_t panel_words() const { return kernels_->panel_words(padded_inputs_); }
  size_t outputs_per_panel() const { return kernels_->panel_rows / (gated_ ? 2 : 1); }

  // See balance_gain. Call it before pack.
  void balance(MatrixView<float> sample);

  // Packs a panel from the checkpoint.
  void pack(size_t index, PackingScratch& scratch, Word* panel) const;

  // Where all its panels are kept, or null if they are packed whenever they are used.
  Word* panels = nullptr;
  bool packed = false;

 private:
  std::vector<const StoredLinear*> parts_;
  bool gated_;
  const ProductKernels* kernels_;
  size_t padded_inputs_, panel_count_;
  std::vector<float> norm_gain_;
  std::vector<float> column_factors_;  // Empty unless balanced.
};

}  // namespace repjudge
