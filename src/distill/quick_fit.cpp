#include "distill/quick_fit.h"

#include "learn/ridge.h"
#include "stats/numbering.h"

namespace repjudge {
namespace {

constexpr int fold_count = 5;

std::vector<int> verdicts_of(std::span<const Lesson> lessons) {
  std::vector<int> passed;
  for (const Lesson& lesson : lessons) passed.push_back(lesson.label.passed);
  return passed;
}

Folds folds_of(const Coursework& work) {
  Numbering<int> number;
  std::vector<int> groups;
  for (const Lesson& lesson : work.lessons) groups.push_back(number(work.questions[lesson.row]));
  if (number.size() < fold_count) groups.clear();
  return split_folds(verdicts_of(work.lessons), groups, fold_count, work.seed);
}

}  // namespace

QuickFit fit_quickly(const Coursework& work, std::span<const double> targets) {
  RidgeLabels labels{Matrix(targets.size(), 1)};
  labels.values.values.assign(targets.begin(), targets.end());
  const auto [setting, out_of_fold] = validate_ridge(work.design, labels, folds_of(work), work.workers).overall;
  return {fit_ridge(work.design, labels, setting, work.workers),
          {out_of_fold.values.begin(), out_of_fold.values.end()}};
}

PassModel fit_pass_model(const Coursework& work) {
  std::vector<double> totals;
  for (const Lesson& lesson : work.lessons) totals.push_back(lesson.label.total);
  QuickFit fit = fit_quickly(work, totals);
  return {std::move(fit.model), fit_platt(fit.out_of_fold, verdicts_of(work.lessons))};
}

}  // namespace repjudge
