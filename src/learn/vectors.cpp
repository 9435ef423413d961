#include "learn/vectors.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#ifdef __x86_64__
#define WIDEST __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST
#endif

namespace repjudge {

WIDEST float dot(std::span<const float> a, std::span<const float> b) {
  // Sixteen named lanes, folded by halves: compilers end a plain reduction with a slow scalar sum.
  constexpr size_t lane_count = 16;
  float lanes[lane_count] = {};
  size_t i = 0;
  for (; i + lane_count <= a.size(); i += lane_count) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < lane_count; ++lane) lanes[lane] += a[i + lane] * b[i + lane];
  }
  float rest = 0;
  for (; i < a.size(); ++i) rest += a[i] * b[i];
#pragma GCC unroll 4
  for (size_t half = lane_count / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
    for (size_t lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0] + rest;
}

WIDEST void add_scaled(std::span<float> to, float factor, std::span<const float> from) {
#pragma omp simd
  for (size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

WIDEST void scale(std::span<float> values, float factor) {
#pragma omp simd
  for (size_t i = 0; i < values.size(); ++i) values[i] *= factor;
}

WIDEST void multiply_each(std::span<float> values, std::span<const float> factors) {
#pragma omp simd
  for (size_t i = 0; i < values.size(); ++i) values[i] *= factors[i];
}

WIDEST void add_moments(std::span<const float> values, std::span<const float> origins, std::span<double> sums,
                        std::span<double> squares) {
#pragma omp simd
  for (size_t i = 0; i < values.size(); ++i) {
    const double distance = static_cast<double>(values[i]) - origins[i];
    sums[i] += distance;
    squares[i] += distance * distance;
  }
}

double precise_dot(std::span<const float> a, std::span<const float> b) {
  // Several sums, so that each addition need not wait for the last.
  std::array<double, 8> sums = {};
  size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += static_cast<double>(a[i + lane]) * b[i + lane];
  }
  for (; i < a.size(); ++i) sums[0] += static_cast<double>(a[i]) * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double softmax(std::span<double> scores) {
  const double highest = *std::ranges::max_element(scores);
  double sum = 0;
  for (double& score : scores) {
    score = std::exp(score - highest);
    sum += score;
  }
  for (double& score : scores) score /= sum;
  return highest + std::log(sum);
}

}  // namespace repjudge
