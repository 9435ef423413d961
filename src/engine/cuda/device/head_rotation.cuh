#pragma once

// The norm and RoPE of queries and keys. Size / 16 neighbouring lanes share a head.

#include "engine/cuda/device/numbers.cuh"

namespace repjudge::gpu {

// A lane's part of a head: eight numbers from `column` on, and the eight that RoPE turns them with.
struct HeadPart {
  Eight low, high;
};

template <int Size>
__device__ __forceinline__ int head_part_column() {
  return threadIdx.x % (Size / 16) * 8;
}

template <int Size, class Number>
__device__ __forceinline__ HeadPart load_head_part(const Number* head) {
  return {load_eight(head + head_part_column<Size>()), load_eight(head + head_part_column<Size>() + Size / 2)};
}

template <int Size>
__device__ __forceinline__ HeadPart load_angles(const HeadRotation& rotation, int position) {
  return load_head_part<Size>(rotation.angles + position * Size);
}

// All lanes of a warp must call it.
template <int Size>
__device__ __forceinline__ HeadPart rotated(HeadPart part, const Norm& norm, const HeadPart& angles, float factor) {
  if (norm.gain != nullptr) {
    factor *= norm_factor(norm, sum_across<Size / 16>(sum_of_squares(part.low) + sum_of_squares(part.high)));
    const HeadPart gain = load_head_part<Size>(norm.gain);
    part = {times(part.low, gain.low), times(part.high, gain.high)};
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const float low = part.low.at[i], high = part.high.at[i], cosine = angles.low.at[i], sine = angles.high.at[i];
    part.low.at[i] = (low * cosine - high * sine) * factor;
    part.high.at[i] = (high * cosine + low * sine) * factor;
  }
  return part;
}

template <int Size>
static __global__ void prepare_keys(KeyPreparation step) {
  const auto index = static_cast<unsigned>(thread_index() / (Size / 16));
  const int token = index / step.shape.key_heads, real_token = min(token, step.tokens - 1);
  Bf16* key = step.projections + static_cast<size_t>(real_token) * step.shape.width() +
              step.shape.key_start(index % step.shape.key_heads);
  const HeadPart part = rotated<Size>(load_head_part<Size>(key), step.rotation.norm,
                                      load_angles<Size>(step.rotation, step.positions[real_token]), 1);
  if (token != real_token) return;
  store_eight(part.low, key + head_part_column<Size>());
  store_eight(part.high, key + head_part_column<Size>() + Size / 2);
}

}  // namespace repjudge::gpu
