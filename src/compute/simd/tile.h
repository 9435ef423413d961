#pragma once

#include "compute/product_kernels.h"
#include "compute/simd/formats.h"

namespace repjudge::REPJUDGE_ISA {

// A tile's sums take three quarters of AVX-512's 32 registers, or half of the others' 16. Operands take the rest.
constexpr size_t kTileRows = kLanes == 16 ? 6 : 4;
constexpr size_t kTileVectors = kLanes == 16 ? 4 : 2;
constexpr size_t kPanelRows = kTileVectors * kLanes;

// The inner loop of every product here: `Rows` rows of the left operand against one panel.
template <class Format, size_t Rows = kTileRows>
struct Tile {
  typename Format::Sums sums[Rows][kTileVectors] = {};

  // Word `step` of left row `row` is left[row * row_stride + step * step_stride].
  REPJUDGE_INLINE void accumulate(const Word* left, size_t row_stride, size_t step_stride, const Word* panel,
                                  size_t steps) {
#pragma GCC unroll 2
    for (const Word* end = panel + steps * kPanelRows; panel != end; panel += kPanelRows, left += step_stride) {
      Ints right[kTileVectors];
#pragma GCC unroll 4
      for (size_t v = 0; v < kTileVectors; ++v) right[v] = load(panel + v * kLanes);
#pragma GCC unroll 8
      for (size_t row = 0; row < Rows; ++row) {
        const Ints word = splat(left[row * row_stride]);
#pragma GCC unroll 4
        for (size_t v = 0; v < kTileVectors; ++v) sums[row][v] = Format::add_product(sums[row][v], word, right[v]);
      }
    }
  }
};

}  // namespace repjudge::REPJUDGE_ISA
