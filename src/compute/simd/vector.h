#pragma once

// Vectors of the widest kind that the compiler was told of. Only sources built by repjudge_for_each_isa include this.
// They keep to builtins and their own namespace: a shared inline function built with AVX-512 could be the copy that the
// linker keeps for everyone.

#include <cstddef>
#include <cstdint>
#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define REPJUDGE_INLINE inline __attribute__((always_inline))

namespace repjudge::REPJUDGE_ISA {

#ifdef __AVX512F__
constexpr size_t kLanes = 16;
#elif defined(__AVX2__)
constexpr size_t kLanes = 8;
#else
constexpr size_t kLanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Bits = uint32_t __attribute__((vector_size(4 * kLanes)));

template <class To, class From>
REPJUDGE_INLINE To bits_as(From from) {
  return __builtin_bit_cast(To, from);
}

template <class Vector>
REPJUDGE_INLINE Vector load_as(const void* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}
REPJUDGE_INLINE Floats load(const float* from) { return load_as<Floats>(from); }
REPJUDGE_INLINE Ints load(const int32_t* from) { return load_as<Ints>(from); }

template <class Vector>
REPJUDGE_INLINE void store(Vector vector, void* to) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

REPJUDGE_INLINE Floats splat(float value) { return value - Floats{}; }
REPJUDGE_INLINE Ints splat(int32_t value) { return value - Ints{}; }

REPJUDGE_INLINE Floats to_floats(Ints ints) { return __builtin_convertvector(ints, Floats); }
REPJUDGE_INLINE Floats to_floats(Floats floats) { return floats; }

template <class T>
REPJUDGE_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}
template <class T>
REPJUDGE_INLINE T smaller(T a, T b) {
  return a < b ? a : b;
}
// Given vectors, GCC makes a comparison and a blend of the above.
#ifdef __AVX512F__
REPJUDGE_INLINE Floats larger(Floats a, Floats b) { return _mm512_maskz_max_ps(-1, a, b); }
#elif defined(__AVX2__)
REPJUDGE_INLINE Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
#endif

REPJUDGE_INLINE Floats magnitude(Floats x) { return bits_as<Floats>(bits_as<Bits>(x) & 0x7FFFFFFF); }

// a * b + c
REPJUDGE_INLINE Floats fused(Floats a, Floats b, Floats c) {
#ifdef __AVX512F__
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(a, b, c);
#else
  return a * b + c;
#endif
}

// Adding this to a small number leaves it, rounded, in the low bits.
constexpr float kRounder = 0x1.8p23F;

using Lanes = std::make_index_sequence<kLanes>;

// Swaps each lane with the one `Distance` away.
template <size_t Distance, size_t... Lane>
REPJUDGE_INLINE Floats swapped(Floats x, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(x, x, (Lane ^ Distance)...);
}

template <size_t Distance = kLanes / 2, class Combine>
REPJUDGE_INLINE float across_lanes(Floats x, Combine combine) {
  if constexpr (Distance == 0) {
    return x[0];
  } else {
    return across_lanes<Distance / 2>(combine(x, swapped<Distance>(x, Lanes())), combine);
  }
}
REPJUDGE_INLINE float sum_of(Floats x) {
  return across_lanes(x, [](Floats a, Floats b) { return a + b; });
}
REPJUDGE_INLINE float largest_of(Floats x) {
  return across_lanes(x, [](Floats a, Floats b) { return larger(a, b); });
}

template <size_t Start, size_t... Lane>
REPJUDGE_INLINE Ints zipped(Ints a, Ints b, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (Start + Lane / 2 + Lane % 2 * kLanes)...);
}

// Transposes a matrix of 32-bit items. Both sizes are multiples of kLanes.
template <class Item>
inline void transpose(const Item* in, size_t rows, size_t columns, Item* out) {
  for (size_t column = 0; column < columns; column += kLanes) {
    for (size_t row = 0; row < rows; row += kLanes) {
      Ints square[kLanes];
#pragma GCC unroll 16
      for (size_t i = 0; i < kLanes; ++i) square[i] = load_as<Ints>(in + (row + i) * columns + column);
#pragma GCC unroll 4
      for (int round = 0; round < __builtin_ctz(kLanes); ++round) {
        Ints mixed[kLanes];
#pragma GCC unroll 8
        for (size_t i = 0; i < kLanes / 2; ++i) {
          mixed[2 * i] = zipped<0>(square[i], square[i + kLanes / 2], Lanes());
          mixed[2 * i + 1] = zipped<kLanes / 2>(square[i], square[i + kLanes / 2], Lanes());
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < kLanes; ++i) square[i] = mixed[i];
      }
#pragma GCC unroll 16
      for (size_t i = 0; i < kLanes; ++i) store(square[i], out + (column + i) * rows + row);
    }
  }
}

constexpr float kLog2E = 1.44269504F;
constexpr float kLn2 = 0.69314718F;

// 2^x for x < 127: exactly 1 at 0, and exactly 0 far below. Its relative error is 2e-7 if `Precise`, else 1e-4.
template <bool Precise>
REPJUDGE_INLINE Floats two_to(Floats x) {
#ifdef __AVX512F__
  const Floats whole = _mm512_maskz_roundscale_ps(-1, x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
  x = larger(splat(-127.0F), x);
  const Floats biased = x + (kRounder + 127);
  const Floats whole = biased - (kRounder + 127);
#endif
  const Floats part = x - whole;
  Floats power;
  if constexpr (Precise) {  // Taylor's series.
    power = fused(part, splat(1.5403530e-4F), splat(1.3333558e-3F));
    power = fused(part, power, splat(9.6181291e-3F));
    power = fused(part, power, splat(5.5504109e-2F));
    power = fused(part, power, splat(0.24022651F));
    power = fused(part, power, splat(kLn2));
  } else {  // Minimax on [-1/2, 1/2].
    power = fused(part, splat(0.05500893F), splat(0.24221100F));
    power = fused(part, power, splat(0.69328293F));
  }
  power = fused(part, power, splat(1.0F));
#ifdef __AVX512F__
  return _mm512_maskz_scalef_ps(-1, power, whole);
#else
  return power * bits_as<Floats>(bits_as<Bits>(biased) << 23);
#endif
}

}  // namespace repjudge::REPJUDGE_ISA
