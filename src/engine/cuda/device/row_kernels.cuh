#pragma once

// The kernels that treat tokens one by one, and are bound by memory.

#include "engine/cuda/device/numbers.cuh"

namespace repjudge::gpu {

// These three take a thread for every eight numbers.

static __global__ void embed(Embedding step) {
  const size_t at = thread_index() * 8, token = at / step.width;
  if (token >= step.tokens) return;
  store_eight(load_eight(step.table + static_cast<size_t>(step.ids[token]) * step.width + at % step.width),
              step.out + at);
}

template <class Number>
static __global__ void add_bias(BiasAddition<Number> step) {
  const size_t at = thread_index() * 8;
  if (at / step.width >= step.tokens) return;
  Eight numbers = load_eight(step.rows + at);
  const Eight bias = load_eight(step.bias + at % step.width);
  for (int i = 0; i < 8; ++i) numbers.at[i] += bias.at[i];
  store_eight(numbers, step.rows + at);
}

static __global__ void gate(Gating step) {
  const size_t at = thread_index() * 8;
  if (at >= static_cast<size_t>(step.tokens) * step.width) return;
  const Bf16* gates = step.rows + 2 * at - at % kGateRun;
  store_eight(gated(load_eight(gates), load_eight(gates + kGateRun)), step.out + at);
}

// A warp a token.
static __global__ void normalize(Normalization step) {
  const size_t token = thread_index() / kWarp;
  if (token >= step.tokens) return;
  float* row = step.rows + token * step.width;
  const int first = threadIdx.x % kWarp * 8;
  float squares = 0;
#pragma unroll 4
  for (int column = first; column < step.width; column += kWarp * 8)
    squares += sum_of_squares(load_eight(row + column));
  const float factor = norm_factor(step.norm, sum_across<kWarp>(squares));
  for (int column = first; column < step.width; column += kWarp * 8) {
    const Eight numbers = times(load_eight(row + column), load_eight(step.norm.gain + column), factor);
    if (step.out != nullptr) {
      store_eight(numbers, step.out + token * step.width + column);
    } else {
      store_eight(numbers, row + column);
    }
  }
}

// A thread for each column of each range. The comparisons let a later NaN through, as the CPU's do.
static __global__ void pool(Pooler step) {
  const size_t index = thread_index() / step.width, column = thread_index() % step.width;
  if (index >= step.range_count || column >= step.true_width) return;
  const TokenRange range = step.ranges[index];
  const float* numbers = step.rows + static_cast<size_t>(range.begin) * step.width + column;
  float sum = *numbers, last = sum, least = sum, greatest = sum;
#pragma unroll 16
  for (int token = 1; token < range.end - range.begin; ++token) {
    last = numbers[static_cast<size_t>(token) * step.width];
    sum += last;
    least = least < last ? least : last;
    greatest = greatest > last ? greatest : last;
  }
  for (int place = 0; place < step.kind_count; ++place) {
    const Pooler::Kind kind = step.kinds[place];
    step.out[(index * step.kind_count + place) * step.true_width + column] = kind == Pooler::sum     ? sum
                                                                             : kind == Pooler::last  ? last
                                                                             : kind == Pooler::least ? least
                                                                                                     : greatest;
  }
}

}  // namespace repjudge::gpu
