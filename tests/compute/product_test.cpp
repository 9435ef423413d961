#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "base/random.h"
#include "compute/buffer.h"
#include "compute/matrix_product.h"
#include "compute/product_kernels.h"

namespace repjudge {
namespace {

std::vector<float> random_numbers(size_t count, Random& random) {
  std::vector<float> numbers(count);
  for (float& number : numbers) number = static_cast<float>(2 * random.uniform() - 1);
  return numbers;
}

double dot(const float* a, const float* b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

TEST(MatrixProduct, EqualsPlainLoopsOnAnyShape) {
  Random random(1);
  ThreadPool pool(3);
  for (int trial = 0; trial < 30; ++trial) {
    const size_t m = 1 + random.below(trial % 3 == 0 ? 500 : 20), n = 1 + random.below(trial % 3 == 1 ? 500 : 20);
    const size_t k = random.below(trial % 3 == 2 ? 700 : 40);
    const auto a = random_numbers(m * (k + 1), random), b = random_numbers(n * (k + 2), random);
    std::vector<float> out(m * (n + 1), 7), alone = out;
    const MatrixView<const float> left{a.data(), m, k, k + 1}, right{b.data(), n, k, k + 2};

    multiply_transposed(left, right, {out.data(), m, n, n + 1}, &pool);
    multiply_transposed(left, right, {alone.data(), m, n, n + 1}, nullptr);
    ASSERT_EQ(out, alone);
    add_product_transposed(left, right, {out.data(), m, n, n + 1}, -3, &pool);

    for (size_t i = 0; i < m; ++i) {
      for (size_t j = 0; j < n; ++j) ASSERT_NEAR(out[i * (n + 1) + j], -2 * dot(left.row(i), right.row(j), k), 2e-4);
      ASSERT_EQ(out[i * (n + 1) + n], 7);
    }
  }
}

// One input row against one panel whose rows are all `weights`.
float kernel_dot(const ProductKernels& kernels, const std::vector<float>& input, const std::vector<float>& weights) {
  const size_t width = input.size(), words = width / kernels.numbers_per_word;
  const Buffer<Word> left(kernels.tile_rows * words), right(kernels.panel_rows * words);
  const Buffer<Word> panel(kernels.panel_words(width));
  std::vector<float> scratch(width), scales(kernels.panel_rows), out(kernels.panel_rows);
  const float scale = kernels.encode_input(input.data(), width, nullptr, width, 0, scratch.data(), left.data());
  for (size_t row = 0; row < kernels.panel_rows; ++row) {
    scratch = weights;
    scales[row] = kernels.encode_weights(scratch.data(), width, right.data() + row * words);
  }
  kernels.pack_panel(right.data(), width, scales.data(), out.data(), panel.data());
  kernels.multiply({{left.data(), words, &scale, 1}, panel.data(), panel.data(), width, Finish::store, out.data(), 0});
  return out.back();
}

class EveryInstructionSet : public ::testing::TestWithParam<InstructionSet> {
  void SetUp() override {
    if (GetParam() > best_instruction_set()) GTEST_SKIP() << "this processor lacks " << name_of(GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(Kernels, EveryInstructionSet,
                         ::testing::Values(InstructionSet::portable, InstructionSet::avx2, InstructionSet::avx512,
                                           InstructionSet::avx512_bf16));

TEST_P(EveryInstructionSet, ProductsAreWithinTheirPrecision) {
  Random random(2);
  // Rounding errors are independent, so they scale with the operands' norms over the root of the width.
  for (const auto& [precision, step] :
       {std::pair{Precision::int8, 0.06}, {Precision::bf16, 0.015}, {Precision::f32, 5e-6}}) {
    for (int trial = 0; trial < 20; ++trial) {
      const size_t width = kWidthUnit * (1 + random.below(12));
      const auto input = random_numbers(width, random), weights = random_numbers(width, random);
      const double norms = dot(input.data(), input.data(), width) * dot(weights.data(), weights.data(), width);
      EXPECT_NEAR(kernel_dot(product_kernels(GetParam(), precision), input, weights),
                  dot(input.data(), weights.data(), width), step * std::sqrt(norms / width));
    }
  }
}

TEST_P(EveryInstructionSet, Int8DoesNotSaturate) {
  // The rotation turns a block's first number into 64 equal ones, so every byte is at its limit.
  std::vector<float> input(4096), weights(4096);
  for (const float sign : {1.0F, -1.0F}) {
    for (size_t i = 0; i < input.size(); i += kWidthUnit) input[i] = 1, weights[i] = sign;
    EXPECT_NEAR(kernel_dot(product_kernels(GetParam(), Precision::int8), input, weights), 64 * sign, 0.6);
  }
}

TEST_P(EveryInstructionSet, NotANumberSurvivesInt8) {
  std::vector<float> ones(128, 1), spoiled = ones;
  spoiled[77] = NAN;
  const ProductKernels kernels = product_kernels(GetParam(), Precision::int8);
  EXPECT_TRUE(std::isnan(kernel_dot(kernels, ones, spoiled)));
  EXPECT_TRUE(std::isnan(kernel_dot(kernels, spoiled, ones)));
}

TEST_P(EveryInstructionSet, WidensEveryHalf) {
  std::vector<uint16_t> halves(1 << 16);
  for (size_t i = 0; i < halves.size(); ++i) halves[i] = i;
  std::vector<float> wide(halves.size());
  product_kernels(GetParam(), Precision::f32).widen_f16(halves.data(), halves.size(), wide.data());
  for (const int half : halves) {
    const int exponent = half >> 10 & 31, fraction = half & 1023, sign = half >> 15 != 0 ? -1 : 1;
    if (exponent == 31) {
      ASSERT_FALSE(std::isfinite(wide[half]));
    } else {
      ASSERT_EQ(wide[half],
                sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25)));
    }
  }
}

}  // namespace
}  // namespace repjudge
