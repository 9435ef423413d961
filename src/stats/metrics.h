#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace repjudge {

// A figure over fixed rows that can be taken again, in linear time, with each row counted any number of times. That is
// all a bootstrap needs. It owns its data, and is NaN where undefined, as AUROC is with one class.
struct Statistic {
  size_t rows = 0;
  std::function<double(std::span<const float> counts)> weighted;

  double value() const { return weighted(std::vector<float>(rows, 1)); }
};

// Levels are small integers, `passed` is 0 or 1, and all lists of one call are equally long and free of NaN.
Statistic accuracy(std::span<const int> predicted, std::span<const int> actual);
Statistic weighted_f1(std::span<const int> predicted, std::span<const int> actual);
Statistic macro_f1(std::span<const int> predicted, std::span<const int> actual);
// Disagreement costs the squared difference of the levels' values.
Statistic quadratic_kappa(std::span<const int> predicted, std::span<const int> actual);
Statistic auroc(std::span<const double> scores, std::span<const int> passed);
Statistic pearson(std::span<const double> scores, std::span<const double> labels);
Statistic spearman(std::span<const double> scores, std::span<const double> labels);
// The mean gap between probability and pass rate, over ten equally wide bins.
Statistic calibration_error(std::span<const double> probabilities, std::span<const int> passed);
// Of the pairs of rows that share a question and differ in label, the share that the scores put in the right order. A
// tie in score counts half. Questions are numbered from 0, and must be resampled whole.
Statistic accuracy_within(std::span<const double> scores, std::span<const double> labels,
                          std::span<const int> questions);
Statistic mean_of(std::span<const double> values);

// Both are taken on the same resampled rows, so the interval is that of a paired difference.
Statistic difference(Statistic first, Statistic second);

// counts[actual][predicted], for levels from 0 to level_count - 1.
std::vector<std::vector<size_t>> confusion_matrix(std::span<const int> predicted, std::span<const int> actual,
                                                  size_t level_count);

struct CalibrationBin {
  double rows = 0;
  double mean_probability = 0;
  double pass_rate = 0;
};

// The bins of calibration_error that hold rows.
std::vector<CalibrationBin> calibration_curve(std::span<const double> probabilities, std::span<const int> passed);

}  // namespace repjudge
