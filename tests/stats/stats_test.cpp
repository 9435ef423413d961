#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"
#include "stats/bootstrap.h"
#include "stats/intervals.h"
#include "support/estimator_goldens.h"

namespace repjudge {
namespace {

struct Rows {
  std::vector<double> labels = Golden("labels").values, scores = Golden("scores").values,
                      chances = Golden("chances").values;
  std::vector<int> grades = Golden("grades").integers(), questions = Golden("questions").integers();

  std::vector<std::pair<std::string, Statistic>> statistics() const {
    const std::vector<int> levels(labels.begin(), labels.end());
    std::vector<int> passed(levels.size());
    for (size_t row = 0; row < levels.size(); ++row) passed[row] = levels[row] >= 4;
    return {{"accuracy", accuracy(grades, levels)},
            {"weighted_f1", weighted_f1(grades, levels)},
            {"macro_f1", macro_f1(grades, levels)},
            {"kappa", quadratic_kappa(grades, levels)},
            {"auroc", auroc(scores, passed)},
            {"pearson", pearson(scores, labels)},
            {"spearman", spearman(scores, labels)},
            {"calibration_error", calibration_error(chances, passed)},
            {"within", accuracy_within(scores, labels, questions)}};
  }
};

TEST(Metrics, AgreeWithScikitLearnAndScipy) {
  for (const auto& [name, statistic] : Rows().statistics())
    EXPECT_NEAR(statistic.value(), Golden(name)(), 1e-8) << name;
}

TEST(Metrics, CountingARowTwiceIsRepeatingIt) {
  const Rows rows;
  Rows repeated{{}, {}, {}, {}, {}};
  std::vector<float> counts;
  for (size_t row = 0; row < rows.labels.size(); ++row) {
    counts.push_back(rows.questions[row] % 4);
    for (int copy = 0; copy < counts.back(); ++copy) {
      repeated.labels.push_back(rows.labels[row]);
      repeated.scores.push_back(rows.scores[row]);
      repeated.chances.push_back(rows.chances[row]);
      repeated.grades.push_back(rows.grades[row]);
      repeated.questions.push_back(rows.questions[row] * 4 + copy);
    }
  }
  const auto counted = rows.statistics(), plain = repeated.statistics();
  for (size_t index = 0; index < plain.size(); ++index) {
    EXPECT_NEAR(counted[index].second.weighted(counts), plain[index].second.value(), 1e-12) << plain[index].first;
  }
}

TEST(Metrics, AreUndefinedRatherThanZero) {
  const std::vector<double> varied = {1, 2, 3}, constant = {0.1, 0.1, 0.1};
  const std::vector<int> ones = {1, 1, 1}, apart = {0, 1, 2};
  for (const Statistic& statistic :
       {auroc(varied, ones), pearson(varied, constant), spearman(constant, varied), quadratic_kappa(ones, ones),
        accuracy_within(varied, varied, apart), weighted_f1({}, {}), pearson({}, {}), mean_of({})}) {
    const Estimate estimate = bootstrap(statistic, {});
    EXPECT_TRUE(std::isnan(estimate.value) && std::isnan(estimate.low) && std::isnan(estimate.high));
  }
}

TEST(Metrics, TablesHoldEveryRow) {
  using Table = std::vector<std::vector<size_t>>;
  EXPECT_EQ(confusion_matrix(std::vector{0, 1, 1}, std::vector{0, 0, 1}, 2), (Table{{1, 1}, {0, 1}}));
  const auto bins = calibration_curve(std::vector{0.0, 0.95, 1.0}, std::vector{0, 0, 1});
  ASSERT_EQ(bins.size(), 2);
  EXPECT_DOUBLE_EQ(bins[1].mean_probability, 0.975);
  EXPECT_DOUBLE_EQ(bins[1].pass_rate, 0.5);
}

TEST(Bootstrap, AgreesWithScipy) {
  const Estimate mean = bootstrap(mean_of(Golden("scores").values), {});
  EXPECT_NEAR(mean.low, Golden("mean_interval")(0, 0), 0.05);
  EXPECT_NEAR(mean.high, Golden("mean_interval")(0, 1), 0.05);
}

TEST(Bootstrap, CopiesWithinAGroupAddNoCertainty) {
  const std::vector<double> scores = Golden("scores").values;
  std::vector<double> copies;
  std::vector<int> groups;
  for (size_t row = 0; row < scores.size() * 10; ++row) {
    copies.push_back(scores[row / 10]);
    groups.push_back(static_cast<int>(row / 10) * 7);
  }
  EXPECT_NEAR(bootstrap(mean_of(copies), groups).low, bootstrap(mean_of(scores), {}).low, 1e-9);
}

TEST(Bootstrap, PairsDifferencesWhateverTheThreads) {
  const Rows rows;
  std::vector<double> shifted = rows.scores;
  for (double& score : shifted) score += 0.01;
  const Estimate gap = bootstrap(difference(mean_of(shifted), mean_of(rows.scores)), rows.questions);
  EXPECT_NEAR(gap.low, 0.01, 1e-9);
  EXPECT_NEAR(gap.high, 0.01, 1e-9);
  ThreadPool pool(3);
  EXPECT_EQ(bootstrap(mean_of(shifted), {}, 5).low, bootstrap(mean_of(shifted), {}, 5, {&pool}).low);
}

TEST(Bootstrap, LargeTablesGetTheTextbookWidth) {
  Random random(1);
  std::vector<double> values(200'000);
  for (double& value : values) value = random.uniform();
  const Estimate mean = bootstrap(mean_of(values), {});
  EXPECT_NEAR((mean.high - mean.low) / (2 * 1.96 * std::sqrt(1.0 / 12 / values.size())), 1, 0.2);
}

TEST(Bootstrap, CoversChanceForShuffledLabels) {
  Random random(2);
  const std::vector<double> scores = Golden("scores").values;
  std::vector<int> passed(scores.size());
  std::fill_n(passed.begin(), 50, 1);
  int covered = 0;
  for (int trial = 0; trial < 100; ++trial) {
    random.shuffle(passed);
    const Estimate estimate = bootstrap(auroc(scores, passed), {}, trial);
    covered += estimate.low <= 0.5 && 0.5 <= estimate.high;
  }
  EXPECT_GE(covered, 90);
}

TEST(Intervals, AgreeWithScipy) {
  const Golden binomial("binomial"), student("student");
  for (size_t row = 0; row < binomial.rows; ++row) {
    std::vector<double> wins(static_cast<size_t>(binomial(row, 1)));
    std::fill_n(wins.begin(), static_cast<size_t>(binomial(row, 0)), 1);
    for (const Estimate rate : {binomial_rate(binomial(row, 0), wins.size()), bounded_mean(wins, {})}) {
      EXPECT_NEAR(rate.low, binomial(row, 2), 1e-8);
      EXPECT_NEAR(rate.high, binomial(row, 3), 1e-8);
    }
  }
  for (size_t row = 0; row < student.rows; ++row)
    EXPECT_NEAR(student_quantile(0.975, student(row, 0)), student(row, 1), 1e-6);
}

TEST(Intervals, AllTiesLeaveRoomForUnseenLosses) {
  const Estimate mean = bounded_mean(std::vector(100, 0.5), {});
  const double most_losses = binomial_rate(0, 100).high;
  EXPECT_LE(mean.low, 0.5 - most_losses / 2);
  EXPECT_GE(mean.low, 0.5 - most_losses);
}

TEST(Intervals, BoundedMeanCoversWithFewUnevenGroups) {
  Random random(3);
  for (const int group_count : {3, 8, 30}) {
    for (const double win : {0.05, 0.3, 0.6}) {
      constexpr double tie = 0.35;
      int covered = 0;
      for (int trial = 0; trial < 1000; ++trial) {
        std::vector<double> values;
        std::vector<int> groups;
        for (int group = 0; group < group_count; ++group) {
          const double draw = random.uniform();
          groups.insert(groups.end(), 1 + random.below(8), group);
          values.resize(groups.size(), draw < win ? 1 : draw < win + tie ? 0.5 : 0);
        }
        const Estimate mean = bounded_mean(values, groups);
        covered += mean.low <= win + tie / 2 && win + tie / 2 <= mean.high;
      }
      EXPECT_GE(covered, 940) << group_count << " groups, winning " << win;
    }
  }
}

}  // namespace
}  // namespace repjudge
