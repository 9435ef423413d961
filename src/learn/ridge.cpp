#include "learn/ridge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "learn/ridge_path.h"

namespace repjudge {
namespace {

// Under the matching Gaussian prior, a penalty is the ratio of noise to signal: these run from 1% explained to 99.6%.
constexpr std::array penalties = {81.0, 27.0, 9.0, 3.0, 1.0, 1 / 3.0, 1 / 9.0, 1 / 27.0, 1 / 81.0, 1 / 243.0};
constexpr std::array shares = {0.0, 0.5, 0.9};
// Lighter penalties cost the most steps, and are not tried once the error has risen this far from its lowest.
constexpr double clear_rise = 1.003;
constexpr double final_tolerance = 1e-4;
// Past this many rows, steps are dear, and targets have labels enough that the share hardly matters.
constexpr size_t many_rows = 2000;
constexpr int no_fold = -1;

// The looser one adds under 0.1% of the labels' variance to a squared error.
double validation_tolerance(const RidgeLabels& labels) { return labels.values.rows > many_rows ? 3e-2 : 3e-3; }

std::span<const double> shares_to_try(const RidgeLabels& labels) {
  if (labels.values.columns == 1) return {shares.data(), 1};
  return labels.values.rows > many_rows ? std::span(shares).subspan(1, 1) : shares;
}

std::vector<float> all_weights(const RidgeLabels& labels) {
  return labels.weights.empty() ? std::vector<float>(labels.values.rows, 1) : labels.weights;
}

std::vector<float> weights_without(const RidgeLabels& labels, const Folds& folds, int fold, int other_fold) {
  std::vector<float> weights = all_weights(labels);
  for (size_t row = 0; row < weights.size(); ++row) {
    if (folds.of_row[row] == fold || folds.of_row[row] == other_fold) weights[row] = 0;
  }
  return weights;
}

// Writes what `path` predicts for the rows of `fold`.
void predict_fold(const RidgePath& path, size_t penalty, const Folds& folds, int fold, Matrix& predictions) {
  const Matrix solution = path.solution(penalty);
  const std::vector<size_t> rows = folds.rows_in(fold);
  for (size_t target = 0; target < solution.rows; ++target) {
    const double intercept = path.intercept(target, solution.row(target));
    for (const size_t row : rows) predictions(row, target) = static_cast<float>(solution(target, row) + intercept);
  }
}

// The fits that leave out one fold or two. Leaving out f and g serves both as f's inner fold g and as g's inner fold f.
class NestedFits {
 public:
  NestedFits(const RidgeLabels& labels, const Folds& folds, double share) : labels_(labels), folds_(folds) {
    const RidgePath::Problem problem{labels, share, penalties, RidgePath::Keep::predictions,
                                     validation_tolerance(labels)};
    for (int high = 0; high < folds.count; ++high) {
      for (int low = 0; low <= high; ++low) paths_.emplace_back(problem, weights_without(labels, folds, high, low));
    }
  }

  void solve(size_t penalty, const Design& design, Workers workers) {
    RidgePath::solve(paths_, penalty, design, workers);
  }

  // Each row from the fit that saw neither its own fold nor the hidden one.
  Matrix predictions(size_t penalty, int hidden) const {
    Matrix predictions(labels_.values.rows, labels_.values.columns);
    for (int fold = 0; fold < folds_.count; ++fold) {
      const int high = std::max(fold, hidden), low = hidden == no_fold ? fold : std::min(fold, hidden);
      predict_fold(paths_[high * (high + 1) / 2 + low], penalty, folds_, fold, predictions);
    }
    return predictions;
  }

 private:
  const RidgeLabels& labels_;
  const Folds& folds_;
  std::vector<RidgePath> paths_;
};

// Looks for the best setting without the labels of one fold.
struct Chooser {
  int hidden;
  RidgeChoice best;
  double best_error = std::numeric_limits<double>::infinity();
  double best_of_share = best_error;
  bool descending = true;

  void start_share() {
    best_of_share = std::numeric_limits<double>::infinity();
    descending = true;
  }

  void consider(RidgeChoice choice, double error) {
    descending = error < best_of_share * clear_rise;
    best_of_share = std::min(best_of_share, error);
    if (error >= best_error) return;
    best = std::move(choice);
    best_error = error;
  }
};

// Each label's miss is measured in its target's deviations.
double squared_error(const Matrix& predictions, const RidgeLabels& labels, std::span<const float> weights) {
  double error = 0;
  for (size_t target = 0; target < predictions.columns; ++target) {
    const double deviation = LabelScale::of(labels, target, weights).deviation;
    for (size_t row = 0; row < predictions.rows; ++row) {
      const double miss = (predictions(row, target) - labels.values(row, target)) / deviation;
      if (!std::isnan(labels.values(row, target))) error += weights[row] * miss * miss;
    }
  }
  return error;
}

}  // namespace

LinearModel fit_ridge(const Design& design, const RidgeLabels& labels, RidgeSetting setting, Workers workers) {
  RidgePath path({labels, setting.share, {&setting.penalty, 1}, RidgePath::Keep::duals, final_tolerance},
                 all_weights(labels));
  RidgePath::solve({&path, 1}, 0, design, workers);
  const Matrix duals = path.solution(0), fitted = design.times_gram(duals, workers);
  LinearModel model = design.combine_rows(duals, workers);
  for (size_t target = 0; target < duals.rows; ++target) {
    model.bias[target] = static_cast<float>(model.bias[target] + path.intercept(target, fitted.row(target)));
  }
  return model;
}

Matrix predict_out_of_fold(const Design& design, const RidgeLabels& labels, const Folds& folds, RidgeSetting setting,
                           Workers workers) {
  const RidgePath::Problem problem{
      labels, setting.share, {&setting.penalty, 1}, RidgePath::Keep::predictions, validation_tolerance(labels)};
  std::vector<RidgePath> paths;
  paths.reserve(folds.count);
  for (int fold = 0; fold < folds.count; ++fold)
    paths.emplace_back(problem, weights_without(labels, folds, fold, fold));
  RidgePath::solve(paths, 0, design, workers);
  Matrix predictions(labels.values.rows, labels.values.columns);
  for (int fold = 0; fold < folds.count; ++fold) predict_fold(paths[fold], 0, folds, fold, predictions);
  return predictions;
}

RidgeValidation validate_ridge(const Design& design, const RidgeLabels& labels, const Folds& folds, Workers workers) {
  if (folds.count < 3)
    fail(ErrorKind::input, "nested cross-validation needs 3 groups of rows, but there are {}", folds.count);
  std::vector<Chooser> choosers;
  for (int hidden = no_fold; hidden < folds.count; ++hidden) choosers.push_back({hidden});

  for (const double share : shares_to_try(labels)) {
    NestedFits fits(labels, folds, share);
    std::ranges::for_each(choosers, &Chooser::start_share);
    for (size_t penalty = 0; penalty < penalties.size(); ++penalty) {
      if (std::ranges::none_of(choosers, &Chooser::descending)) break;
      fits.solve(penalty, design, workers);
      workers.for_each(choosers.size(), [&](size_t index) {
        Chooser& chooser = choosers[index];
        if (!chooser.descending) return;
        Matrix predictions = fits.predictions(penalty, chooser.hidden);
        const double error =
            squared_error(predictions, labels, weights_without(labels, folds, chooser.hidden, no_fold));
        chooser.consider({{penalties[penalty], share}, std::move(predictions)}, error);
      });
    }
  }

  RidgeValidation validation{std::move(choosers.front().best)};
  for (Chooser& chooser : std::span(choosers).subspan(1)) validation.outer.push_back(std::move(chooser.best));
  return validation;
}

}  // namespace repjudge
