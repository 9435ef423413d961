#include "compute/matrix_product.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "compute/buffer.h"
#include "compute/product_kernels.h"

namespace repjudge {
namespace {

// A block of `a` (384 KB) stays in the second-level cache while the panels of a block of `b` pass it.
constexpr size_t kBlockRows = 384, kBlockColumns = 384, kBlockDepth = 256;
constexpr size_t kLeftStride = kBlockDepth + 16;

struct Scratch {
  Buffer<Word> left{kBlockRows * kLeftStride};
  Buffer<Word> right{kWidthUnit * kBlockDepth};
  Buffer<Word> panel{kWidthUnit * (kBlockDepth + ProductKernels::kPanelHeaderRows)};
  Buffer<float> sums{kBlockRows * kBlockColumns};
  std::vector<float> ones = std::vector<float>(kBlockRows, 1), zeros = std::vector<float>(kWidthUnit, 0);
};

// An f32 is its own encoding.
void copy_padded(MatrixView<const float> from, size_t first_row, size_t rows, size_t first_column, size_t width,
                 Word* to, size_t stride) {
  const size_t columns = std::min(width, from.columns - first_column);
  for (size_t row = 0; row < rows; ++row, to += stride) {
    std::memcpy(to, from.row(first_row + row) + first_column, columns * sizeof(float));
    std::fill(to + columns, to + width, 0);
  }
}

template <class Combine>
void product(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> out, ThreadPool* pool,
             Combine combine) {
  if (a.columns != b.columns || out.rows != a.rows || out.columns != b.rows) {
    throw std::logic_error("the shapes of a matrix product do not match");
  }
  static const ProductKernels kernels = product_kernels(chosen_instruction_set(), Precision::f32);
  const size_t column_blocks = divide_up(b.rows, kBlockColumns);

  const auto compute_block = [&](size_t block, int /*worker*/) {
    thread_local const Scratch scratch;
    const size_t top = block / column_blocks * kBlockRows, rows = std::min(kBlockRows, a.rows - top);
    const size_t left = block % column_blocks * kBlockColumns, columns = std::min(kBlockColumns, b.rows - left);
    const size_t sums_stride = round_up(columns, kernels.panel_rows);
    std::fill_n(scratch.sums.data(), rows * sums_stride, 0.0F);

    for (size_t start = 0; start < a.columns; start += kBlockDepth) {
      const size_t width = round_up(std::min(kBlockDepth, a.columns - start), 16);
      copy_padded(a, top, rows, start, width, scratch.left.data(), kLeftStride);
      for (size_t column = 0; column < columns; column += kernels.panel_rows) {
        copy_padded(b, left + column, std::min(kernels.panel_rows, columns - column), start, width,
                    scratch.right.data(), width);
        kernels.pack_panel(scratch.right.data(), width, scratch.ones.data(), scratch.zeros.data(),
                           scratch.panel.data());
        kernels.multiply({.rows = {scratch.left.data(), kLeftStride, scratch.ones.data(), rows},
                          .panel = scratch.panel.data(),
                          .next_panel = scratch.panel.data(),
                          .width = width,
                          .finish = Finish::add,
                          .out = scratch.sums.data() + column,
                          .out_stride = sums_stride});
      }
    }
    for (size_t row = 0; row < rows; ++row) {
      const float* sums = scratch.sums.data() + row * sums_stride;
      float* target = out.row(top + row) + left;
      for (size_t column = 0; column < columns; ++column) combine(target[column], sums[column]);
    }
  };

  ThreadPool alone(1);
  (pool != nullptr ? *pool : alone).for_each(divide_up(a.rows, kBlockRows) * column_blocks, compute_block);
}

}  // namespace

void multiply_transposed(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> out,
                         ThreadPool* pool) {
  product(a, b, out, pool, [](float& target, float sum) { target = sum; });
}

void add_product_transposed(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> out, float factor,
                            ThreadPool* pool) {
  product(a, b, out, pool, [factor](float& target, float sum) { target += factor * sum; });
}

}  // namespace repjudge
