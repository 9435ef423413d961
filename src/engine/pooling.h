#pragma once

#include <algorithm>
#include <cstddef>

#include "engine/reading.h"

namespace repjudge {

// Folds later states into what has been pooled so far. A mean stays a sum.
inline void pool_into(float* __restrict pooled, const float* __restrict later, size_t width, Pooling pooling) {
  const auto fold = [&](auto combine) {
    for (size_t i = 0; i < width; ++i) pooled[i] = combine(pooled[i], later[i]);
  };
  // The comparisons let a later NaN through, so that it is reported and not hidden.
  switch (pooling) {
    case Pooling::mean:
      return fold([](float so_far, float next) { return so_far + next; });
    case Pooling::last:
      return fold([](float /*so_far*/, float next) { return next; });
    case Pooling::min:
      return fold([](float so_far, float next) { return so_far < next ? so_far : next; });
    case Pooling::max:
      return fold([](float so_far, float next) { return so_far > next ? so_far : next; });
  }
}

}  // namespace repjudge
