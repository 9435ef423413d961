#include "compute/product_kernels.h"

#include "compute/simd/encode.h"

namespace repjudge::REPJUDGE_ISA {
namespace {

// A panel starts with a row each of: what the sums start from, scales, and biases.
constexpr size_t kScales = kPanelRows, kBiases = 2 * kPanelRows;
constexpr size_t kHeader = ProductKernels::kPanelHeaderRows * kPanelRows;
constexpr size_t kLineWords = 16;

template <class Format>
void pack_panel(const Word* rows, size_t width, const float* scales, const float* biases, Word* panel) {
  const size_t steps = width / Format::kGroup;
  transpose(rows, kPanelRows, steps, panel + kHeader);
  Tile<Format, 1> zero_row;
  if constexpr (std::is_same_v<Format, Int8>) zero_row.accumulate(&Int8::kZeros, 0, 0, panel + kHeader, steps);
  for (size_t v = 0; v < kTileVectors; ++v) store(-zero_row.sums[0][v], panel + v * kLanes);
  __builtin_memcpy(panel + kScales, scales, kPanelRows * sizeof(float));
  __builtin_memcpy(panel + kBiases, biases, kPanelRows * sizeof(float));
}

template <class Format, Finish kFinish>
REPJUDGE_INLINE void finish_row(const typename Format::Sums (&sums)[kTileVectors], float scale, const Word* panel,
                                float* out) {
  Floats results[kTileVectors];
#pragma GCC unroll 4
  for (size_t v = 0; v < kTileVectors; ++v) {
    results[v] = fused(to_floats(sums[v]) * scale, load_as<Floats>(panel + kScales + v * kLanes),
                       load_as<Floats>(panel + kBiases + v * kLanes));
  }
#pragma GCC unroll 4
  for (size_t v = 0; v < (kFinish == Finish::gate ? kTileVectors / 2 : kTileVectors); ++v) {
    Floats result = results[v];
    if constexpr (kFinish == Finish::add) result += load(out + v * kLanes);
    if constexpr (kFinish == Finish::gate) {
      const Floats decay = two_to<std::is_same_v<Format, F32>>(larger(splat(-80.0F), result) * -kLog2E);
      result = result * results[v + kTileVectors / 2] / (1.0F + decay);
    }
    store(result, out + v * kLanes);
  }
}

template <class Format, Finish kFinish>
void multiply_and(const Product& product) {
  const EncodedRows rows = product.rows;
  const Word* panel = product.panel;
  const size_t steps = product.width / Format::kGroup, out_stride = product.out_stride;
  const size_t tiles = (rows.count + kTileRows - 1) / kTileRows;
  const size_t panel_lines = (kHeader + steps * kPanelRows) / kLineWords;
  const size_t lines_per_tile = smaller<size_t>((panel_lines + tiles - 1) / tiles, 64);
  const Word* upcoming = product.next_panel;

  for (size_t first = 0; first < rows.count; first += kTileRows) {
    float* out = product.out + first * out_stride;
    for (size_t line = 0; line < lines_per_tile; ++line, upcoming += kLineWords) __builtin_prefetch(upcoming, 0, 2);
    for (size_t row = 0; row < kTileRows; ++row) {
      for (size_t i = 0; i < (kFinish == Finish::gate ? kPanelRows / 2 : kPanelRows); i += kLineWords) {
        __builtin_prefetch(out + row * out_stride + i, 0, 2);
      }
    }

    Tile<Format> tile;
#pragma GCC unroll 8
    for (auto& sums : tile.sums) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kTileVectors; ++v) sums[v] = load_as<typename Format::Sums>(panel + v * kLanes);
    }
    tile.accumulate(rows.words + first * rows.stride, rows.stride, 1, panel + kHeader, steps);
#pragma GCC unroll 8
    for (size_t row = 0; row < kTileRows; ++row) {
      if (first + row >= rows.count) break;
      finish_row<Format, kFinish>(tile.sums[row], rows.scales[first + row], panel, out + row * out_stride);
    }
  }
}

template <class Format>
void multiply(const Product& product) {
  switch (product.finish) {
    case Finish::store:
      return multiply_and<Format, Finish::store>(product);
    case Finish::add:
      return multiply_and<Format, Finish::add>(product);
    case Finish::gate:
      return multiply_and<Format, Finish::gate>(product);
  }
}

template <class Format>
ProductKernels kernels_for() {
  return {Format::kGroup,   kTileRows,  kPanelRows, encode_input<Format>, encode_weights<Format>, pack_panel<Format>,
          multiply<Format>, widen_bf16, widen_f16};
}

}  // namespace

ProductKernels product_kernels(InstructionSet set, Precision precision) {
  if (precision == Precision::int8) return kernels_for<Int8>();
  if (precision == Precision::f32) return kernels_for<F32>();
  if (set == InstructionSet::avx512_bf16) return kernels_for<Bf16<kLanes == 16>>();
  return kernels_for<Bf16<false>>();
}

}  // namespace repjudge::REPJUDGE_ISA
