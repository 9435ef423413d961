#pragma once

#include <cstdint>
#include <iterator>
#include <random>
#include <utility>

namespace repjudge {

// Seeded draws that are the same on every platform, which the standard's distributions and shuffle are not.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  // In [0, bound).
  uint64_t below(uint64_t bound) { return (static_cast<__uint128_t>(bits()) * bound) >> 64; }
  // In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  template <class Range>
  void shuffle(Range& items) {
    for (size_t left = std::size(items); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace repjudge
