#pragma once

// From a token's projections to encoded queries, keys and values.

#include "compute/simd/encode.h"
#include "engine/cpu/attention_kernels.h"

namespace repjudge::REPJUDGE_ISA {

// What a key's `factors` hold.
enum KeyFactor : size_t { kKeyScale, kLogValueScale, kInverseValueScale };

// Integer heads are scaled to these lengths. Then no product of a query and a key can overflow (Cauchy-Schwarz), and
// nor can a block of values under 12-bit weights.
constexpr float kKeyLength = 32000, kValueLength = 4095;

struct Head {
  alignas(64) float numbers[kLargestHead + 2 * kLanes];

  REPJUDGE_INLINE void copy(const float* from, const HeadRecipe& recipe) {
    for (size_t i = 0; i < recipe.size; i += kLanes) store(load(from + i), numbers + i);
    pad(recipe);
  }
  REPJUDGE_INLINE void pad(const HeadRecipe& recipe) {
    for (size_t i = recipe.size; i < recipe.padded_size; i += kLanes) store(Floats{}, numbers + i);
  }
  REPJUDGE_INLINE float sum_of_squares(const HeadRecipe& recipe) const {
    Floats squares = {};
    for (size_t i = 0; i < recipe.padded_size; i += kLanes)
      squares = fused(load(numbers + i), load(numbers + i), squares);
    return sum_of(squares);
  }
  // What to divide it by to give it `length`.
  REPJUDGE_INLINE float scale_for(float length, const HeadRecipe& recipe) const {
    return __builtin_sqrtf(sum_of_squares(recipe) + 1e-24F) * (1 / length);
  }
};

// Normalises, rotates and encodes a query or a key, and returns its scale.
template <class Format>
REPJUDGE_INLINE float encode_head(const float* from, const HeadRecipe& recipe, size_t position, Word* out) {
  Head normal, turned;
  float scale = 1;
  if (recipe.gain != nullptr) {
    normal.copy(from, recipe);
    scale = 1 / __builtin_sqrtf(normal.sum_of_squares(recipe) / static_cast<float>(recipe.size) + recipe.epsilon);
    for (size_t i = 0; i < recipe.size; i += kLanes) {
      store(load(normal.numbers + i) * load(recipe.gain + i), normal.numbers + i);
    }
    from = normal.numbers;
  }
  // When a half is not whole vectors, each loop runs over, and the next mends that.
  const size_t half = recipe.size / 2;
  const float *cosines = recipe.angles + position * recipe.size, *sines = cosines + half;
  for (size_t i = 0; i < half; i += kLanes) {
    store(fused(load(from + i), load(cosines + i), -load(from + half + i) * load(sines + i)), turned.numbers + i);
  }
  for (size_t i = 0; i < half; i += kLanes) {
    store(fused(load(from + half + i), load(cosines + i), load(from + i) * load(sines + i)), turned.numbers + half + i);
  }
  turned.pad(recipe);
  const float step = std::is_same_v<Format, F32> ? 1 : turned.scale_for(kKeyLength, recipe);
  pack_row<Format>(turned.numbers, recipe.padded_size, 1 / step, out);
  return scale * step;
}

template <class Format>
void store_keys(const HeadRecipe& recipe, const TokenRun& tokens, size_t value_distance, SlotRange slots,
                const KeyStore& to) {
  constexpr size_t kGroup = Format::kGroup;
  for (size_t first = 0; first < slots.count; first += kGroup) {
    Head values[kGroup];
    float inverse_scales[kGroup];
    for (size_t member = 0; member < kGroup; ++member) {
      // An odd run's last word repeats its last value, which always gets a weight of zero.
      const size_t token = smaller(first + member, slots.count - 1), slot = slots.first + first + member;
      const float* key = tokens.projections + token * tokens.stride;
      float* factors = to.factors + slot * kKeyFactors;
      factors[kKeyScale] =
          encode_head<Format>(key, recipe, tokens.position + token, to.keys + slot * recipe.padded_size / kGroup);
      values[member].copy(key + value_distance, recipe);
      const float scale = std::is_same_v<Format, F32> ? 1 : values[member].scale_for(kValueLength, recipe);
      factors[kLogValueScale] = __builtin_log2f(scale);
      factors[kInverseValueScale] = inverse_scales[member] = 1 / scale;
    }
    for (size_t i = 0; i < recipe.padded_size; i += kLanes) {
      Floats group[kGroup];
      for (size_t member = 0; member < kGroup; ++member) {
        group[member] = load(values[member].numbers + i) * inverse_scales[member];
      }
      store(Format::pack(group), to.values + (slots.first + first) / kGroup * recipe.padded_size + i);
    }
  }
}

}  // namespace repjudge::REPJUDGE_ISA
