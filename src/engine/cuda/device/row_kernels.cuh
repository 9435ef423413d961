#pragma once

// The kernels that treat tokens one by one. They are bound by memory, so each thread moves 16 bytes at a time where it
// can. Include the primitives first.

#include "engine/cuda/gpu.h"

namespace repjudge::gpu {

constexpr int kWarp = 32, kBlockThreads = 128;

__device__ __forceinline__ size_t thread_index() {
  return static_cast<size_t>(blockIdx.x) * kBlockThreads + threadIdx.x;
}

__device__ __forceinline__ float widen(Bf16 number) { return __uint_as_float(static_cast<uint32_t>(number) << 16); }
__device__ __forceinline__ Bf16 narrow(float number) { return static_cast<Bf16>(pack_bf16(number, 0)); }

__device__ __forceinline__ float warp_sum(float value) {
  for (int mask = kWarp / 2; mask > 0; mask /= 2) value += from_lane_xor(value, mask);
  return value;
}

struct alignas(16) Eight {
  float at[8];
};
struct alignas(16) EightBf16 {
  uint32_t pairs[4];
};

__device__ __forceinline__ Eight load_eight(const float* from) { return *reinterpret_cast<const Eight*>(from); }
__device__ __forceinline__ Eight load_eight(const Bf16* from) {
  const EightBf16 packed = *reinterpret_cast<const EightBf16*>(from);
  Eight numbers;
  for (int i = 0; i < 8; ++i) numbers.at[i] = widen(static_cast<Bf16>(packed.pairs[i / 2] >> (i % 2 * 16)));
  return numbers;
}
__device__ __forceinline__ void store_eight(const Eight& numbers, float* to) {
  *reinterpret_cast<Eight*>(to) = numbers;
}
__device__ __forceinline__ void store_eight(const Eight& numbers, Bf16* to) {
  EightBf16 packed;
  for (int i = 0; i < 4; ++i) packed.pairs[i] = pack_bf16(numbers.at[2 * i], numbers.at[2 * i + 1]);
  *reinterpret_cast<EightBf16*>(to) = packed;
}
__device__ __forceinline__ Eight with_bias(Eight numbers, const float* bias, size_t column) {
  if (bias == nullptr) return numbers;
  const Eight added = load_eight(bias + column);
  for (int i = 0; i < 8; ++i) numbers.at[i] += added.at[i];
  return numbers;
}

// These three take a thread for every eight numbers.

static __global__ void embed(Embedding step) {
  const size_t at = thread_index() * 8, token = at / step.width;
  if (token >= step.tokens) return;
  store_eight(load_eight(step.table + static_cast<size_t>(step.ids[token]) * step.width + at % step.width),
              step.out + at);
}

static __global__ void add_bias(BiasAddition step) {
  const size_t at = thread_index() * 8;
  if (at / step.width >= step.tokens) return;
  store_eight(with_bias(load_eight(step.rows + at), step.bias, at % step.width), step.rows + at);
}

static __global__ void gate(Gating step) {
  const size_t at = thread_index() * 8, token = at / step.width, column = at % step.width;
  if (token >= step.tokens) return;
  const Bf16* row = step.rows + token * 2 * step.width;
  Eight gates = with_bias(load_eight(row + column), step.bias, column);
  const Eight ups = with_bias(load_eight(row + step.width + column), step.bias, step.width + column);
  for (int i = 0; i < 8; ++i) gates.at[i] = gates.at[i] / (1 + expf(-gates.at[i])) * ups.at[i];
  store_eight(gates, step.out + at);
}

// A warp a token.
static __global__ void normalize(Normalization step) {
  const size_t token = thread_index() / kWarp;
  if (token >= step.tokens) return;
  float* row = step.rows + token * step.width;
  const int first = threadIdx.x % kWarp * 8;
  float squares = 0;
  for (int column = first; column < step.width; column += kWarp * 8) {
    for (const float number : load_eight(row + column).at) squares += number * number;
  }
  const float factor = 1 / sqrtf(warp_sum(squares) / step.true_width + step.epsilon);
  for (int column = first; column < step.width; column += kWarp * 8) {
    Eight numbers = load_eight(row + column);
    const Eight gains = load_eight(step.gain + column);
    for (int i = 0; i < 8; ++i) numbers.at[i] *= factor * gains.at[i];
    if (step.out != nullptr) {
      store_eight(numbers, step.out + token * step.width + column);
    } else {
      store_eight(numbers, row + column);
    }
  }
}

// A warp a head. Each lane holds up to two of the pairs that RoPE turns.
static __global__ void prepare_heads(HeadPreparation step) {
  const HeadShape shape = step.shape;
  const int heads = shape.query_heads + 2 * shape.key_heads, half = shape.size / 2, lane = threadIdx.x % kWarp;
  const size_t token = thread_index() / kWarp / heads;
  const int head = thread_index() / kWarp % heads, key_head = head - shape.query_heads;
  const bool is_query = key_head < 0, is_value = key_head >= shape.key_heads;
  if (token >= step.tokens || (is_query && step.queries == nullptr)) return;

  float pairs[2][2] = {}, squares = 0;
  for (int turn = 0; turn < 2 && turn * kWarp + lane < half; ++turn) {
    for (int side = 0; side < 2; ++side) {
      const int column = head * shape.size + side * half + turn * kWarp + lane;
      const float bias = step.bias != nullptr ? step.bias[column] : 0;
      pairs[turn][side] = widen(step.projections[token * step.stride + column]) + bias;
      squares += pairs[turn][side] * pairs[turn][side];
    }
  }
  const float* gain = is_query ? step.query_gain : is_value ? nullptr : step.key_gain;
  const float factor = gain != nullptr ? 1 / sqrtf(warp_sum(squares) / shape.size + step.epsilon) : 1;

  const size_t out_head =
      is_query ? token * shape.query_heads + head : token * shape.key_heads + key_head % shape.key_heads;
  Bf16* out = (is_query ? step.queries : is_value ? step.values : step.keys) + out_head * shape.padded_size;
  const float* angles = step.angles + static_cast<size_t>(step.positions[token]) * shape.size;
  for (int turn = 0; turn < 2 && turn * kWarp + lane < half; ++turn) {
    const int i = turn * kWarp + lane;
    const float low = pairs[turn][0] * (gain != nullptr ? factor * gain[i] : 1);
    const float high = pairs[turn][1] * (gain != nullptr ? factor * gain[half + i] : 1);
    const float cosine = is_value ? 1 : angles[i], sine = is_value ? 0 : angles[half + i];
    out[i] = narrow(low * cosine - high * sine);
    out[half + i] = narrow(high * cosine + low * sine);
  }
}

// A thread for each column of each range.
static __global__ void pool(Pooler step) {
  const size_t index = thread_index() / step.width, column = thread_index() % step.width;
  if (index >= step.range_count || column >= step.true_width) return;
  const TokenRange range = step.ranges[index];
  size_t token = step.kind == Pooler::last ? range.end - 1 : range.begin;
  float pooled = step.rows[token * step.width + column];
#pragma unroll 8
  for (++token; token < range.end; ++token) {
    const float next = step.rows[token * step.width + column];
    const bool keep = step.kind == Pooler::least ? pooled < next : pooled > next;
    pooled = step.kind == Pooler::sum ? pooled + next : keep ? pooled : next;
  }
  step.out[index * step.out_stride + column] = pooled;
}

}  // namespace repjudge::gpu
