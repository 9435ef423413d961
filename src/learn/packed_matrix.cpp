#include "learn/packed_matrix.h"

#include <algorithm>
#include <cstring>

namespace repjudge {
namespace {

constexpr size_t most_depth = 128;  // A panel then fits the first-level cache.

// Copies a block of one row to zeroed words. An f32 is its own encoding.
void copy_block(std::span<const float> row, size_t block, size_t depth, Word* to) {
  std::memcpy(to, row.data() + block * depth, std::min(depth, row.size() - block * depth) * sizeof(float));
}

}  // namespace

PackedMatrix::PackedMatrix(const Matrix& matrix, Workers workers)
    : kernels_(product_kernels(chosen_instruction_set(), Precision::f32)),
      rows_(matrix.rows),
      bands_(divide_up(rows_, kernels_.panel_rows)),
      depth_(matrix.columns <= kWidthUnit ? kWidthUnit : most_depth),
      blocks_(divide_up(matrix.columns, depth_)),
      panels_((bands_ * blocks_ + 1) * kernels_.panel_words(depth_)) {
  const size_t height = kernels_.panel_rows;
  const std::vector<float> ones(height, 1), zeros(height);
  workers.for_each(bands_, [&](size_t band) {
    std::vector<Word> words(height * depth_);
    for (size_t block = 0; block < blocks_; ++block) {
      std::ranges::fill(words, 0);
      for (size_t row = 0; row < std::min(height, rows_ - band * height); ++row) {
        copy_block(matrix.row(band * height + row), block, depth_, &words[row * depth_]);
      }
      kernels_.pack_panel(words.data(), depth_, ones.data(), zeros.data(), panel(band, block));
    }
  });
}

Word* PackedMatrix::panel(size_t band, size_t block) const {
  return panels_.data() + (band * blocks_ + block) * kernels_.panel_words(depth_);
}

Matrix PackedMatrix::apply(const Matrix& vectors, Workers workers) const {
  const size_t count = vectors.rows, block_words = round_up(count, kernels_.tile_rows) * depth_,
               height = kernels_.panel_rows;
  std::vector<Word> left(blocks_ * block_words);  // [block][vector][depth]
  for (size_t row = 0; row < count; ++row) {
    for (size_t block = 0; block < blocks_; ++block) {
      copy_block(vectors.row(row), block, depth_, &left[block * block_words + row * depth_]);
    }
  }
  const std::vector<float> ones(count, 1);
  Matrix result(count, rows_);
  workers.for_each(bands_, [&](size_t band) {
    Matrix sums(count, height);
    for (size_t block = 0; block < blocks_; ++block) {
      kernels_.multiply({.rows = {&left[block * block_words], depth_, ones.data(), count},
                         .panel = panel(band, block),
                         .next_panel = panel(band, block + 1),
                         .width = depth_,
                         .finish = Finish::add,
                         .out = sums.values.data(),
                         .out_stride = height});
    }
    for (size_t row = 0; row < count; ++row) {
      std::copy_n(sums.row(row).begin(), std::min(height, rows_ - band * height), &result(row, band * height));
    }
  });
  return result;
}

}  // namespace repjudge
