#include "probe/training/guard.h"

#include <algorithm>

namespace repjudge {
namespace {

// The two classes are all but separable, so the choice matters little.
constexpr RidgeSetting setting{.penalty = 0.3};
constexpr double most_false_alarms = 0.05;

}  // namespace

std::optional<Guard> fit_guard(const Workshop& workshop, const FastFeatures& features, size_t depth) {
  const LabelledRows& rows = workshop.rows;
  const std::vector<SyntheticAnswer>& synthetic = features.synthetic();
  RidgeLabels labels{Matrix(rows.size() + synthetic.size(), 1, NAN), std::vector<float>(rows.size(), 1)};
  std::vector<size_t> passing;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (!rows.passes_any(row)) continue;
    labels.values(row, 0) = 0;
    passing.push_back(row);
  }
  Folds folds = rows.folds;
  for (size_t i = 0; i < synthetic.size(); ++i) {
    labels.values(rows.size() + i, 0) = synthetic[i].degenerate;
    labels.weights.push_back(std::max(1.0F, 0.5F * passing.size() / synthetic.size()));
    folds.of_row.push_back(rows.folds.of_row[synthetic[i].source]);
  }

  const std::unique_ptr<Design> design = features.design_of(features.at_depth(depth, true));
  const Matrix outputs = predict_out_of_fold(*design, labels, folds, setting, workshop.workers);
  const size_t false_alarms = std::ranges::count_if(passing, [&](size_t row) { return outputs(row, 0) > 0.5; });
  if (false_alarms > most_false_alarms * passing.size()) return std::nullopt;

  Guard guard{fit_ridge(*design, labels, setting, workshop.workers)};
  for (size_t row = 0; row < rows.size(); ++row) guard.penalties.push_back(guard_penalty(outputs(row, 0)));
  return guard;
}

}  // namespace repjudge
