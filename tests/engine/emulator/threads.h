#pragma once

// CUDA's threads on the CPU: one block at a time, each thread a fiber that gives way at barriers.

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cmath>
#include <cstdint>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static

namespace repjudge::gpu {

using std::min;

inline struct {
  unsigned x;
} blockIdx, threadIdx;

inline std::vector<boost::context::fiber> schedulers;  // By thread: where to go back to.
inline uint64_t arrivals = 0;                          // At any barrier.

class Barrier {
 public:
  void wait_for(unsigned threads) {
    const unsigned round = rounds_;
    ++arrivals;
    if (++arrived_ == threads) arrived_ = 0, ++rounds_;
    while (round == rounds_) {
      boost::context::fiber& scheduler = schedulers[threadIdx.x];
      scheduler = std::move(scheduler).resume();
    }
  }
  unsigned rounds() const { return rounds_; }

 private:
  unsigned arrived_ = 0, rounds_ = 0;
};

inline void __syncthreads() {
  static Barrier barrier;
  barrier.wait_for(schedulers.size());
}

inline float __uint_as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }
// NOLINTEND(bugprone-reserved-identifier)

// Gives each lane of a warp what all of them hold.
template <class T>
const T* across_warp(const T& mine) {
  static Barrier barriers[32];
  static T held[32][2][32];  // A fast lane may start the next exchange while others still read this one.
  Barrier& barrier = barriers[threadIdx.x / 32];
  T* lanes = held[threadIdx.x / 32][barrier.rounds() % 2];
  lanes[threadIdx.x % 32] = mine;
  barrier.wait_for(32);
  return lanes;
}

template <class Step>
void launch(void (*kernel)(Step), unsigned blocks, int threads, const Step& step) {
  static boost::context::pooled_fixedsize_stack stacks(1 << 15);
  schedulers.resize(threads);
  std::vector<boost::context::fiber> fibers(threads);
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    for (auto& fiber : fibers) {
      fiber = {std::allocator_arg, stacks, [&](boost::context::fiber&& scheduler) {
                 schedulers[threadIdx.x] = std::move(scheduler);
                 kernel(step);
                 return std::move(schedulers[threadIdx.x]);
               }};
    }
    // Each warp runs alone up to its next __syncthreads, which shows up a missing one.
    while (std::ranges::any_of(fibers, [](const auto& fiber) { return static_cast<bool>(fiber); })) {
      for (unsigned warp = 0; warp < threads / 32; ++warp) {
        for (uint64_t before = arrivals - 1; before != arrivals;) {
          before = arrivals;
          for (threadIdx.x = warp * 32; threadIdx.x < warp * 32 + 32; ++threadIdx.x) {
            if (auto& fiber = fibers[threadIdx.x]) fiber = std::move(fiber).resume();
          }
        }
      }
    }
  }
}

}  // namespace repjudge::gpu
