#pragma once

// From rows of floats to rows of words.

#include <type_traits>

#include "compute/simd/tile.h"

namespace repjudge::REPJUDGE_ISA {

constexpr size_t kBlockVectors = kWidthUnit / kLanes;

template <size_t Distance, size_t... Lane>
REPJUDGE_INLINE Floats butterflies_within(Floats x, std::index_sequence<Lane...> lanes) {
  if constexpr (Distance == 0) {
    return x;
  } else {
    const Floats signs = {((Lane & Distance) != 0 ? -1.0F : 1.0F)...};
    return butterflies_within<Distance / 2>(fused(x, signs, swapped<Distance>(x, lanes)), lanes);
  }
}

// The Hadamard transform, unnormalised. Applied to both operands, it multiplies their product by kWidthUnit and spreads
// a model's few huge channels over their block, so that they do not take all of int8's range.
REPJUDGE_INLINE void rotate(Floats (&block)[kBlockVectors]) {
#pragma GCC unroll 16
  for (Floats& x : block) x = butterflies_within<kLanes / 2>(x, Lanes());
#pragma GCC unroll 4
  for (int round = 0; round < __builtin_ctz(kBlockVectors); ++round) {
#pragma GCC unroll 16
    for (size_t low = 0; low < kBlockVectors; ++low) {
      const size_t high = low | size_t{1} << round;
      if (high == low) continue;
      const Floats sum = block[low] + block[high];
      block[high] = block[low] - block[high];
      block[low] = sum;
    }
  }
}

// Multiplies by `factor` and packs. `flip` is XORed into each word.
template <class Format>
REPJUDGE_INLINE void pack_row(const float* row, size_t width, float factor, Word* out, int32_t flip = 0) {
  for (size_t i = 0; i < width; i += Format::kGroup * kLanes) {
    Floats group[Format::kGroup];
    for (size_t v = 0; v < Format::kGroup; ++v) group[v] = load(row + i + v * kLanes) * factor;
    store(Format::pack(group) ^ flip, out + i / Format::kGroup);
  }
}

struct Encoded {
  float scale;
  float sum_of_squares;  // Of the row as it came.
};

template <class Format, bool Weights>
REPJUDGE_INLINE Encoded encode(const float* row, size_t width, const float* gain, float* scratch, Word* out) {
  constexpr bool kInt8 = std::is_same_v<Format, Int8>;
  Floats squares[2] = {}, peaks[2] = {};
  for (size_t start = 0; start < width; start += kWidthUnit) {
    Floats block[kBlockVectors];
#pragma GCC unroll 16
    for (size_t v = 0; v < kBlockVectors; ++v) {
      block[v] = load(row + start + v * kLanes);
      squares[v % 2] = fused(block[v], block[v], squares[v % 2]);
      if (gain != nullptr) block[v] *= load(gain + start + v * kLanes);
    }
    if constexpr (kInt8) {
      rotate(block);
#pragma GCC unroll 8
      for (size_t v = 0; v < kBlockVectors; v += 2) {
        const Floats first = magnitude(block[v]), second = magnitude(block[v + 1]);
        peaks[v / 2 % 2] =
            larger(peaks[v / 2 % 2], Weights && Int8::kLimitPairs ? first + second : larger(first, second));
      }
    }
#pragma GCC unroll 16
    for (size_t v = 0; v < kBlockVectors; ++v) store(block[v], scratch + start + v * kLanes);
  }
  const float sum_of_squares = sum_of(squares[0] + squares[1]);
  float scale = 1;
  if constexpr (kInt8) scale = larger(largest_of(larger(peaks[0], peaks[1])), 1e-30F) / 127;
  pack_row<Format>(scratch, width, 1 / scale, out, kInt8 && Weights ? Int8::kZeros : 0);
  if constexpr (kInt8 && Weights) scale /= kWidthUnit;
  // Integers cannot hold a NaN, so the scale carries it.
  return {scale + 0 * sum_of_squares, sum_of_squares};
}

// RMSNorm's division is the same for the whole row, so it goes into the scale and needs no pass of its own.
template <class Format>
float encode_input(const float* row, size_t width, const float* gain, size_t true_width, float epsilon, float* scratch,
                   Word* out) {
  if (gain == nullptr) return encode<Format, false>(row, width, nullptr, scratch, out).scale;
  const Encoded encoded = encode<Format, false>(row, width, gain, scratch, out);
  return encoded.scale / __builtin_sqrtf(encoded.sum_of_squares / static_cast<float>(true_width) + epsilon);
}

template <class Format>
float encode_weights(float* row, size_t width, Word* out) {
  return encode<Format, true>(row, width, nullptr, row, out).scale;
}

using Halves = uint16_t __attribute__((vector_size(2 * kLanes)));

inline void widen_bf16(const uint16_t* in, size_t count, float* out) {
  for (size_t i = 0; i < count; i += kLanes) {
#ifdef __AVX512F__
    store(bits_as<Bits>(_mm512_maskz_cvtepu16_epi32(-1, load_as<__m256i>(in + i))) << 16, out + i);
#else
    store(__builtin_convertvector(load_as<Halves>(in + i), Bits) << 16, out + i);
#endif
  }
}

inline void widen_f16(const uint16_t* in, size_t count, float* out) {
  for (size_t i = 0; i < count; i += kLanes) {
    const Bits half = __builtin_convertvector(load_as<Halves>(in + i), Bits);
    const Bits unsigned_part = (half & 0x7FFF) << 13;
    // The multiplication corrects the exponent's bias, for subnormal numbers too.
    const Bits finite = bits_as<Bits>(bits_as<Floats>(unsigned_part) * 0x1p112F);
    store(((half & 0x7C00) == 0x7C00 ? unsigned_part | 0x7F800000 : finite) | (half & 0x8000) << 16, out + i);
  }
}

}  // namespace repjudge::REPJUDGE_ISA
