#pragma once

// Rows to int8. As on the CPU, both operands of a product first go through a Hadamard transform, which spreads a
// model's few huge channels. Any 64 columns will do for one, so each thread rotates those that it loads, on its own.

#include <cfloat>

#include "engine/cuda/device/numbers.cuh"

namespace repjudge::gpu {

constexpr int kHalfWarp = 16, kMostEncodingThreads = kWidestEncodedRow / kWidthUnit;

// A row takes whole half warps, or whole warps once it fills a block by itself. A block is whole warps.
constexpr int encoding_threads_per_row(int width) {
  const int threads = width / kWidthUnit, unit = threads > kWarpgroup ? kWarp : kHalfWarp;
  return (threads + unit - 1) / unit * unit;
}
constexpr int encoding_rows_per_block(int width) {
  const int threads = encoding_threads_per_row(width), rows = kWarpgroup > threads ? kWarpgroup / threads : 1;
  return rows * threads % kWarp == 0 ? rows : rows + 1;
}

__device__ __forceinline__ void rotate(Eight (&numbers)[8]) {
#pragma unroll
  for (int step = 1; step < kWidthUnit; step *= 2) {
#pragma unroll
    for (int i = 0; i < kWidthUnit; ++i) {
      if ((i & step) != 0) continue;
      float &low = numbers[i / 8].at[i % 8], &high = numbers[(i + step) / 8].at[(i + step) % 8];
      const float sum = low + high;
      high = low - high;
      low = sum;
    }
  }
}

// Adding 1.5 * 2^23 leaves the nearest integer in a float's lowest bits.
__device__ __forceinline__ uint32_t pack_int8(const float* four, float factor) {
  uint32_t bits[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) bits[i] = __float_as_uint(fmaf(four[i], factor, 12582912.0F));
  return __byte_perm(__byte_perm(bits[0], bits[1], 0x40), __byte_perm(bits[2], bits[3], 0x40), 0x5410);
}

struct RowSummary {
  float peak, squares;
};

// From each thread's own, in a fixed order.
__device__ __forceinline__ RowSummary over_row(RowSummary mine, int row_threads) {
  __shared__ RowSummary parts[kMostEncodingThreads / kHalfWarp];
  mine = {max_across<kHalfWarp>(mine.peak), sum_across<kHalfWarp>(mine.squares)};
  if (row_threads == kHalfWarp) return mine;
  if (threadIdx.x % kHalfWarp == 0) parts[threadIdx.x / kHalfWarp] = mine;
  __syncthreads();
  const RowSummary* row_parts = parts + threadIdx.x / row_threads * row_threads / kHalfWarp;
  RowSummary whole = {0, 0};
  for (int part = 0; part < row_threads / kHalfWarp; ++part) {
    whole = {fmaxf(whole.peak, row_parts[part].peak), whole.squares + row_parts[part].squares};
  }
  return whole;
}

// This thread's part of a row. `place_of` gives the row of `out` that a row goes to, and `scale_of` its scale, from the
// size of one step and the sum of its squares.
template <class Number, class PlaceOf, class ScaleOf>
__device__ __forceinline__ void encode(const Number* rows, const float* gain, EncodedRows out, int count, int width,
                                       PlaceOf place_of, ScaleOf scale_of) {
  const int row_threads = encoding_threads_per_row(width), working = width / kWidthUnit;
  const int row = blockIdx.x * (blockDim.x / row_threads) + threadIdx.x / row_threads,
            thread = threadIdx.x % row_threads;
  const bool works = row < count && thread < working;

  Eight numbers[8];
  RowSummary summary = {0, 0};
  if (works) {
#pragma unroll
    for (int i = 0; i < 8; ++i)
      numbers[i] = load_eight(rows + static_cast<size_t>(row) * width + (i * working + thread) * 8);
    if (gain != nullptr) {
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        summary.squares += sum_of_squares(numbers[i]);
        numbers[i] = times(numbers[i], load_eight(gain + (i * working + thread) * 8));
      }
    }
    rotate(numbers);
    float peaks[4] = {};
#pragma unroll
    for (int i = 0; i < kWidthUnit; ++i) peaks[i % 4] = fmaxf(peaks[i % 4], fabsf(numbers[i / 8].at[i % 8]));
    // Integers cannot hold a NaN, so the scale carries it. The rotation has spread it to every number.
    summary.peak =
        fabsf(numbers[0].at[0]) <= FLT_MAX ? fmaxf(fmaxf(peaks[0], peaks[1]), fmaxf(peaks[2], peaks[3])) : INFINITY;
  }
  summary = over_row(summary, row_threads);
  if (!works) return;

  const float step = fmaxf(summary.peak, 1e-30F) / 127, factor = 1 / step;
  auto* words = reinterpret_cast<FourWords*>(out.numbers + static_cast<size_t>(place_of(row)) * width);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float *early = numbers[2 * i].at, *late = numbers[2 * i + 1].at;
    words[i * working + thread] = {pack_int8(early, factor), pack_int8(early + 4, factor), pack_int8(late, factor),
                                   pack_int8(late + 4, factor)};
  }
  if (thread == 0) out.scales[row] = scale_of(step, summary.squares);
}

// RMSNorm's division is the same for the whole row, so it goes into the scale.
template <class Number>
static __global__ void __launch_bounds__(kMostEncodingThreads) encode_input(InputEncoding<Number> step) {
  encode(
      step.rows, step.norm.gain, step.out, step.tokens, step.width, [](int row) { return row; },
      [&](float size, float squares) {
        return step.norm.gain != nullptr ? size * norm_factor(step.norm, squares) : size;
      });
}

// The two rotations multiply a product by kWidthUnit, which the weights' scale takes back.
static __global__ void __launch_bounds__(kMostEncodingThreads) encode_weights(WeightEncoding step) {
  encode(
      step.rows, step.column_factors, step.out, step.outputs, step.inputs,
      [&](int row) { return step.finish == Finish::add ? fragment_column<4>(row) : fragment_column<8>(row); },
      [](float size, float /*squares*/) { return size / kWidthUnit; });
}

}  // namespace repjudge::gpu
