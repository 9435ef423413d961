#include "stats/certify.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <map>

#include "base/random.h"

namespace repjudge {
namespace {

constexpr int kTrials = 1000;

// Scores are uniform on [0, 1), and a row is right with a chance that depends on its score.
using Accuracy = std::function<double(double score)>;

std::optional<Certificate> trial(uint64_t seed, size_t rows, double target, const Accuracy& accuracy) {
  Random random(seed);
  std::vector<ScoredTrial> sample(rows);
  for (ScoredTrial& row : sample) {
    row.score = random.uniform();
    row.right = random.uniform() < accuracy(row.score);
  }
  return certify_threshold(sample, target);
}

int false_certificates(size_t rows, double target, const Accuracy& accuracy) {
  int count = 0;
  for (int seed = 0; seed < kTrials; ++seed) {
    const auto certificate = trial(seed, rows, target, accuracy);
    if (!certificate) continue;
    double mean = 0;
    for (int step = 0; step < 200; ++step) mean += accuracy(std::lerp(certificate->threshold, 1, (step + 0.5) / 200));
    count += mean / 200 < target;
  }
  return count;
}

std::vector<ScoredTrial> all_right(size_t rows) {
  std::vector<ScoredTrial> sample(rows);
  for (size_t row = 0; row < rows; ++row) sample[row] = {static_cast<double>(row), true};
  return sample;
}

TEST(Certify, IsFalseAtMost72TimesIn1000) {
  const std::map<std::string, int> counts = {
      {"just_short_small", false_certificates(40, 0.9, [](double) { return 0.899; })},
      {"just_short", false_certificates(200, 0.9, [](double) { return 0.899; })},
      {"sloping", false_certificates(300, 0.9, [](double score) { return 0.6 + 0.4 * score; })},
      {"gently_sloping", false_certificates(300, 0.9, [](double score) { return 0.85 + 0.08 * score; })},
      {"cliff", false_certificates(300, 0.95, [](double score) { return score > 0.5 ? 1 : 0.1; })},
      {"surest_are_worst", false_certificates(200, 0.9, [](double score) { return score > 0.8 ? 0.53 : 0.99; })}};
  for (const auto& [population, count] : counts) {
    EXPECT_LE(count, 72) << population;
    RecordProperty(population, count);
  }
}

TEST(Certify, Finds90PercentIn200RowsThatAre97PercentRight) {
  for (const Accuracy& accuracy :
       {Accuracy([](double) { return 0.97; }), Accuracy([](double score) { return 0.94 + 0.06 * score; })}) {
    int certified = 0;
    for (int seed = 0; seed < kTrials; ++seed) certified += trial(seed, 200, 0.9, accuracy).has_value();
    EXPECT_GE(certified, 800);
    RecordProperty(accuracy(0) == 0.97 ? "flat" : "sloping", certified);
  }
}

TEST(Certify, NeedsAsManyRowsAsTheBinomialBoundSays) {
  for (const auto& [target, rows] : {std::pair(0.90, 29), std::pair(0.95, 59)}) {
    EXPECT_EQ(fewest_rows_to_certify(target), rows);
    EXPECT_FALSE(certify_threshold(all_right(rows - 1), target));
    EXPECT_EQ(certify_threshold(all_right(rows), target).value().covered, rows);
  }
  EXPECT_FALSE(certify_threshold({}, 0.9));
}

TEST(Certify, NeverSplitsEqualScores) {
  std::vector<ScoredTrial> sample(100, {5, true});
  sample.resize(150, {4, true});
  sample.resize(200, {4, false});
  const Certificate certificate = certify_threshold(sample, 0.9).value();
  EXPECT_EQ(certificate.threshold, 5);
  EXPECT_EQ(certificate.covered, 100);
}

}  // namespace
}  // namespace repjudge
