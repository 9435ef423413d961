#pragma once

#include <span>

namespace repjudge {

// Loops for fitting, in the CPU's widest instructions.
float dot(std::span<const float> a, std::span<const float> b);
void add_scaled(std::span<float> to, float factor, std::span<const float> from);
void scale(std::span<float> values, float factor);
void multiply_each(std::span<float> values, std::span<const float> factors);
// Adds each value's distance from its origin to `sums`, and the square of that to `squares`.
void add_moments(std::span<const float> values, std::span<const float> origins, std::span<double> sums,
                 std::span<double> squares);

// For predicting: in double and in one order, so the same on every CPU.
double precise_dot(std::span<const float> a, std::span<const float> b);

// Turns scores into probabilities in place, and returns the logarithm of the sum of their exponentials.
double softmax(std::span<double> scores);

}  // namespace repjudge
