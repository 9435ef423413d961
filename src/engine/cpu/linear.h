#pragma once

#include <vector>

#include "compute/buffer.h"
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
  Linear(std::vector<const StoredLinear*> parts, bool gated, const ProductKernels& kernels);

  size_t padded_inputs() const { return padded_inputs_; }
  size_t panel_count() const { return panel_count_; }
  size_t panel_words() const { return kernels_->panel_words(padded_inputs_); }
  size_t outputs_per_panel() const { return kernels_->panel_rows / (gated_ ? 2 : 1); }

  // Packs a panel from the checkpoint.
  void pack(size_t index, PackingScratch& scratch, Word* panel) const;

  // Where all its panels are kept, or null if they are packed whenever they are used.
  Word* panels = nullptr;

 private:
  std::vector<const StoredLinear*> parts_;
  bool gated_;
  const ProductKernels* kernels_;
  size_t padded_inputs_, panel_count_;
};

}  // namespace repjudge
