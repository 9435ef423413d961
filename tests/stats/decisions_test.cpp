#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "base/random.h"
#include "stats/corrected_mean.h"
#include "stats/gate.h"
#include "stats/paired_test.h"

namespace repjudge {
namespace {

constexpr int trials = 1000, most_misses = 72;

TEST(CorrectedMean, MatchesPpiPythonOnLargeSamples) {
  std::ifstream file("tests/goldens/ppi.txt");
  int cases = 0;
  Estimate wanted{};
  for (int levels = 0; file >> levels >> wanted.value >> wanted.low >> wanted.high; ++cases) {
    CorrectedMean mean(0, levels - 1);
    for (int cell = 0, rows = 0; cell < levels * levels && file >> rows; ++cell) {
      while (rows-- > 0) mean.add(cell / levels, cell % levels);
    }
    for (int level = 0, rows = 0; level < levels && file >> rows; ++level) {
      while (rows-- > 0) mean.add(level, std::nullopt);
    }
    const Estimate found = mean.estimate();
    const double width = wanted.high - wanted.low;
    EXPECT_NEAR(found.value, wanted.value, 1e-5);
    EXPECT_NEAR(found.low, wanted.low, 0.02 * width);
    EXPECT_NEAR(found.high, wanted.high, 0.02 * width);
  }
  EXPECT_EQ(cases, 5);
}

struct World {
  int labels, others;
  double pass_rate, false_passes, false_fails;  // The last two are shares of all rows.
};

TEST(CorrectedMean, HoldsForSmallSamplesAndRareErrors) {
  int worst = 0;
  for (const World& world : std::vector<World>{{50, 950, 0.5, 0.03, 0},
                                               {50, 950, 0.7, 0, 0.03},
                                               {50, 950, 0.7, 0.015, 0.015},
                                               {50, 950, 0.97, 0.03, 0},
                                               {50, 950, 0.93, 0.03, 0},
                                               {50, 50, 0.9, 0.03, 0},
                                               {50, 0, 0.94, 0.03, 0},
                                               {50, 500, 0.8, 0.08, 0},
                                               {10, 200, 0.6, 0.2, 0.05},
                                               {3, 100, 0.6, 0.1, 0.1},
                                               {300, 700, 0.6, 0.2, 0.3}}) {
    Random random(1);
    int misses = 0;
    for (int trial = 0; trial < trials; ++trial) {
      CorrectedMean rate(0, 1);
      for (int row = 0; row < world.labels + world.others; ++row) {
        const double draw = random.uniform();
        const bool passes = draw < world.pass_rate, wrong = draw < world.false_fails || draw > 1 - world.false_passes;
        rate.add(passes != wrong, row < world.labels ? std::optional<double>(passes) : std::nullopt);
      }
      const Estimate found = rate.estimate();
      misses += world.pass_rate < found.low || world.pass_rate > found.high;
    }
    EXPECT_LE(misses, most_misses) << world.labels << " labels, pass rate " << world.pass_rate;
    worst = std::max(worst, misses);
  }
  RecordProperty("most_misses", worst);
}

TEST(CorrectedMean, HoldsForScoresWithRareLargeErrorsAndUnscoredRows) {
  Random random(2);
  int misses = 0;
  for (int trial = 0; trial < trials; ++trial) {
    CorrectedMean mean(1, 5);
    for (int row = 0; row < 1000; ++row) {
      const double score = 4 + random.uniform(), label = random.uniform() < 0.03 ? 1 : score;
      mean.add(row % 100 == 7 ? std::nullopt : std::optional(score), row < 50 ? std::optional(label) : std::nullopt);
    }
    const double truth = 0.97 * 4.5 + 0.03;
    misses += truth < mean.estimate().low || truth > mean.estimate().high;
  }
  EXPECT_LE(misses, most_misses);
}

TEST(CorrectedMean, GoodPredictionsNarrowItAndNoLabelsSayNothing) {
  CorrectedMean good(0, 1), useless(0, 1);
  EXPECT_TRUE(std::isnan(good.estimate().value));
  for (int row = 0; row < 5000; ++row) {
    const auto label = row < 100 ? std::optional<double>(row % 2) : std::nullopt;
    good.add(row % 2, label);
    useless.add(1, label);
  }
  EXPECT_LT(2 * (good.estimate().high - good.estimate().low), useless.estimate().high - useless.estimate().low);
  EXPECT_DOUBLE_EQ(useless.estimate().value, 0.5);
}

TEST(PairedTest, AgreesWithCountingEveryPatternOfSigns) {
  Random random(3);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<double> differences(random.below(11));
    double sum = 0;
    for (double& difference : differences) sum += difference = static_cast<double>(random.below(9)) - 3;
    int as_high = 0;
    for (int signs = 0; signs < 1 << differences.size(); ++signs) {
      double flipped = 0;
      for (size_t i = 0; i < differences.size(); ++i) flipped += signs >> i & 1 ? differences[i] : -differences[i];
      as_high += flipped >= sum;
    }
    EXPECT_NEAR(paired_p_value(differences), std::ldexp(as_high, -static_cast<int>(differences.size())), 1e-12);
  }
}

TEST(PairedTest, RaisesFewFalseAlarms) {
  Random random(4);
  int alarms = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<double> differences(20);
    for (double& difference : differences) difference = std::pow(random.uniform(), 3) - std::pow(random.uniform(), 3);
    alarms += paired_p_value(differences) <= 0.05;
  }
  EXPECT_LE(alarms, most_misses);
}

std::vector<GatePair> pairs_of(int wins, int ties, int losses, int failed = 0) {
  std::vector<GatePair> pairs;
  for (const auto& [count, points] :
       {std::pair<int, std::optional<double>>{wins, 1}, {ties, 0.5}, {losses, 0}, {failed, std::nullopt}}) {
    for (int i = 0; i < count; ++i) pairs.push_back({points, static_cast<int>(pairs.size())});
  }
  return pairs;
}

TEST(Gate, DecidesOnlyWhatFailedRowsCannotOverturn) {
  EXPECT_EQ(decide_gate(pairs_of(300, 0, 300), 0.05).result, GateResult::passed);
  EXPECT_EQ(decide_gate(pairs_of(30, 0, 70), 0.05).result, GateResult::failed);
  EXPECT_EQ(decide_gate(pairs_of(300, 0, 300, 60), 0.05).result, GateResult::too_many_failures);
  EXPECT_EQ(decide_gate(pairs_of(30, 0, 70, 30), 0.05).result, GateResult::too_many_failures);
  EXPECT_EQ(decide_gate(pairs_of(0, 0, 0, 30), 0.05).result, GateResult::too_many_failures);
  EXPECT_EQ(decide_gate({}, 0.05).result, GateResult::too_many_failures);
}

TEST(Gate, AsksForAboutAsManyRowsAsItNeeds) {
  for (const auto& [wins, ties, losses] : {std::array{5, 0, 5}, {0, 10, 0}, {3, 2, 5}, {2, 6, 2}}) {
    const GateDecision first = decide_gate(pairs_of(wins, ties, losses), 0.05);
    ASSERT_EQ(first.result, GateResult::too_few_rows);
    const auto result_with = [&, wins = wins, ties = ties, losses = losses](int copies) {
      return decide_gate(pairs_of(copies * wins, copies * ties, copies * losses), 0.05).result;
    };
    EXPECT_NE(result_with(std::ceil(1 + 1.05 * first.more_rows / 10)), GateResult::too_few_rows);
    EXPECT_EQ(result_with(std::floor(1 + 0.75 * first.more_rows / 10)), GateResult::too_few_rows);
  }
  EXPECT_GT(decide_gate(pairs_of(5, 0, 5), 0).more_rows, 10'000);
}

TEST(Gate, IdenticalPairsDoNotHideAJudgeThatGoesByOrder) {
  std::vector<GatePair> pairs = pairs_of(0, 1000, 0);
  for (size_t i = 0; i < pairs.size(); ++i) (i < 100 ? pairs[i].order_dependent : pairs[i].identical) = true;
  EXPECT_EQ(decide_gate(pairs, 0.05).result, GateResult::order_dependent);
  for (size_t i = 100; i < 400; ++i) pairs[i].identical = false;
  EXPECT_EQ(decide_gate(pairs, 0.05).result, GateResult::passed);
}

TEST(Gate, IsRarelyWrongAboutARateOnTheBar) {
  for (const int answers_a_question : {1, 4}) {
    Random random(5);
    int decided = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::vector<GatePair> pairs;
      for (int question = 0; question < 50; ++question) {
        pairs.insert(pairs.end(), answers_a_question, {random.uniform() < 0.45, question});
      }
      const GateDecision decision = decide_gate(pairs, 0.05);
      decided += decision.result == GateResult::passed || decision.result == GateResult::failed;
    }
    EXPECT_LE(decided, most_misses);
  }
}

}  // namespace
}  // namespace repjudge
