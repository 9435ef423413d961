#include <algorithm>
#include <map>

#include "learn/standardizer.h"
#include "probe/training/guard.h"
#include "stats/bootstrap.h"

namespace repjudge {
namespace {

// The plot by layer needs a shape, not the last decimal.
constexpr double rows_for_layer_plot = 2000;

// One nested validation for each depth that may be chosen.
using Candidates = std::map<size_t, RidgeValidation>;

const RidgeChoice& choice_without(const RidgeValidation& validation, int fold) {
  return fold == no_fold ? validation.overall : validation.outer[fold];
}

// Each row's squared error over its labels; 0 in the hidden fold.
Statistic squared_error(const LabelledRows& rows, const Matrix& labels, const Matrix& predictions, int hidden) {
  std::vector<double> errors(rows.size());
  for (size_t aspect = 0; aspect < rows.aspect_count(); ++aspect) {
    for (const size_t row : rows.rows_with_label(aspect, hidden)) {
      errors[row] += std::pow(predictions(row, aspect) - labels(row, aspect), 2);
    }
  }
  return mean_of(errors);
}

// The shallowest depth whose error is within one standard error of the lowest, judged without the hidden fold.
size_t choose_depth(const Workshop& workshop, const Candidates& candidates, int hidden) {
  const Matrix labels = workshop.rows.ridge_labels().values;
  std::map<size_t, Statistic> errors;
  for (const auto& [depth, validation] : candidates) {
    errors[depth] = squared_error(workshop.rows, labels, choice_without(validation, hidden).predictions, hidden);
  }
  const auto best = std::ranges::min_element(errors, {}, [](const auto& entry) { return entry.second.value(); });
  for (auto shallower = errors.begin(); shallower != best; ++shallower) {
    const Estimate excess = bootstrap(difference(shallower->second, best->second), workshop.rows.questions,
                                      workshop.settings.seed, workshop.workers);
    constexpr double standard_errors_in_interval = 3.92;
    if (excess.value <= (excess.high - excess.low) / standard_errors_in_interval) return shallower->first;
  }
  return best->first;
}

std::vector<Curve> quality_by_layer(const Workshop& workshop, const FastFeatures& features, RidgeSetting setting) {
  const LabelledRows& rows = workshop.rows;
  std::vector<size_t> sample;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows.in_sample(row, rows_for_layer_plot / rows.size())) sample.push_back(row);
  }
  const LabelledRows sampled = rows.subset(sample);
  const RidgeLabels labels = sampled.ridge_labels();
  std::vector<Curve> curves;
  for (const View& view : views) {
    Curve& curve = curves.emplace_back(Curve{std::string(view.name)});
    for (size_t layer = 0; layer < features.layers().size() && !sample.empty(); ++layer) {
      const auto design = dense_design(features.view_of(layer, view, sample), RowKind::item, {}, workshop.workers);
      curve.x.push_back(features.layers()[layer]);
      curve.y.push_back(
          mean_auroc(sampled, predict_out_of_fold(*design, labels, sampled.folds, setting, workshop.workers)).value());
    }
  }
  return curves;
}

class FastRecipe {
 public:
  explicit FastRecipe(const Workshop& workshop) : workshop_(workshop), rows_(workshop.rows), features_(workshop) {}

  FittedRecipe fit() {
    // The first layer serves only as the lower half of the second depth.
    const size_t depths = features_.layers().size();
    for (size_t depth = std::min<size_t>(1, depths - 1); depth < depths; ++depth) {
      report(depth);
      candidates_[depth] = validate_ridge(*features_.design_of(features_.at_depth(depth)), rows_.ridge_labels(),
                                          rows_.folds, workshop_.workers);
    }
    report(depths);
    FittedRecipe fitted{.held_out = held_out(),
                        .layer_measure = "AUROC",
                        .features_computed = rows_.size() - features_.rows_cached(),
                        .features_cached = features_.rows_cached()};
    report(depths + 1);
    fit_to_all_rows(fitted);
    report(depths + 2);
    return fitted;
  }

 private:
  void report(size_t done) const {
    workshop_.workers.observer->progress({"Fitting", "steps", done, features_.layers().size() + 2});
  }

  const std::optional<Guard>& guard_at(size_t depth) {
    if (!guards_.contains(depth))
      guards_[depth] = workshop_.settings.guard ? fit_guard(workshop_, features_, depth) : std::nullopt;
    return guards_[depth];
  }

  HeldOut held_out() {
    HeldOut graded("probe", rows_);
    for (int fold = 0; fold < rows_.folds.count; ++fold) {
      const size_t depth = choose_depth(workshop_, candidates_, fold);
      const std::optional<Guard>& guard = guard_at(depth);
      graded.grade_fold(rows_, candidates_[depth].outer[fold].predictions, fold,
                        guard ? guard->penalties : std::span<const double>());
    }
    return graded;
  }

  void fit_to_all_rows(FittedRecipe& fitted) {
    const size_t depth = choose_depth(workshop_, candidates_, no_fold);
    const auto& [setting, out_of_fold] = candidates_[depth].overall;
    const Workers workers = workshop_.workers;
    Probe& probe = fitted.probe;
    probe.prompts = {features_.plan().prompt};
    for (size_t aspect = 0; aspect < rows_.aspect_count(); ++aspect) {
      probe.score_maps.push_back(fit_score_map(rows_, out_of_fold, aspect, no_fold));
    }
    probe.novelty = Novelty::fit(features_.view_of(depth, views.front(), rows_.folds.rows_outside(no_fold)),
                                 rows_.questions, workshop_.settings.seed, workers);
    fitted.by_layer = quality_by_layer(workshop_, features_, setting);

    LinearReadout& linear = probe.linear.emplace(LinearReadout{features_.layers_at(depth)});
    if (const std::optional<Guard>& guard = guard_at(depth)) {
      linear.guard = guard->model;
    } else {
      fitted.findings.emplace_back(
          workshop_.settings.guard
              ? "It has no guard against degenerate answers, because one would have marked down rows that pass."
              : "It has no guard against degenerate answers.");
    }

    Matrix features = features_.at_depth(depth);
    linear.centre = Standardizer::fit(features).mean;
    const std::unique_ptr<Design> design = features_.design_of(std::move(features));
    linear.model = fit_ridge(*design, rows_.ridge_labels(), setting, workers);
    for (const double share : learning_shares) {
      fitted.learning.push_back(
          share == 1 ? out_of_fold
                     : predict_out_of_fold(*design, rows_.ridge_labels(share), rows_.folds, setting, workers));
    }
  }

  const Workshop& workshop_;
  const LabelledRows& rows_;
  FastFeatures features_;
  Candidates candidates_;
  std::map<size_t, std::optional<Guard>> guards_;
};

}  // namespace

FittedRecipe fit_fast_recipe(const Workshop& workshop) { return FastRecipe(workshop).fit(); }

}  // namespace repjudge
