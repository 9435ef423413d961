#include "jobs/eval_figures.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "jobs/label_reading.h"
#include "stats/bootstrap.h"
#include "stats/intervals.h"
#include "stats/numbering.h"

namespace repjudge {
namespace {

using Kind = ColumnMeaning::Kind;

constexpr double kLargestLevel = 1e6;

ColumnMeaning meaning_of(const EvalColumn& column) {
  if (column.holds_winners) return {Kind::winners, pass_or_fail, pass_or_fail.pass};
  const auto [least, most] = std::ranges::minmax(column.values);
  if (least >= 0 && most <= 1) {
    const bool whole = std::ranges::all_of(column.values, [](double value) { return value == 0 || value == 1; });
    return {whole ? Kind::pass_or_fail : Kind::probabilities, pass_or_fail, pass_or_fail.pass};
  }
  for (const Scale& scale : usual_scales) {
    if (least < scale.low || most > scale.high) continue;
    // A mark that nothing reaches was probably guessed wrong, and would show agreement where all that both do is fail.
    return {Kind::numbers, scale, most >= scale.pass ? std::optional(scale.pass) : std::nullopt};
  }
  if (least < -kLargestLevel || most > kLargestLevel) return {Kind::numbers};
  return {Kind::numbers, Scale{static_cast<int>(std::floor(least)), static_cast<int>(std::ceil(most))}};
}

// Scores shrink towards the middle, so they need not reach the ends of the scale. They must reach its upper half, which
// scores of 1 to 5 do not on a scale of 1 to 10.
bool lies_on(const EvalColumn& column, const Scale& scale) {
  const auto [least, most] = std::ranges::minmax(column.values);
  return least >= scale.low - 0.5 && most < scale.high + 0.5 && most > (scale.low + scale.high) / 2.0;
}

void set_pass(ColumnMeaning& meaning, const EvalColumn& column, std::optional<double> mark, std::string_view flag) {
  if (!mark) return;
  if (meaning.kind == Kind::winners || (meaning.kind != Kind::numbers && !(*mark > 0 && *mark <= 1))) {
    fail(ErrorKind::usage, "{} {} does not divide {}, which holds {}. Leave it out.", flag, *mark, column.name,
         meaning.kind == Kind::winners ? "winners" : "only values from 0 to 1");
  }
  meaning.pass = mark;
  meaning.pass_given = true;
}

template <class T, class Function>
auto mapped(const std::vector<T>& values, const Function& function) {
  std::vector<decltype(function(values.front()))> results(values.size());
  std::ranges::transform(values, results.begin(), function);
  return results;
}

std::vector<int> reaching(const std::vector<double>& values, double mark) {
  return mapped(values, [mark](double value) -> int { return value >= mark; });
}

Statistic without_ties_in(const std::vector<double>& winners, Statistic statistic) {
  return {winners.size(), [winners, statistic = std::move(statistic)](std::span<const float> counts) {
            std::vector<float> decided(counts.size());
            for (size_t row = 0; row < counts.size(); ++row) decided[row] = winners[row] == kTie ? 0 : counts[row];
            return statistic.weighted(decided);
          }};
}

// When every resample gives the same figure, as with perfect agreement, they say nothing of how it could vary. A share
// of rows then has an exact interval, and any other figure none.
Estimate without_false_certainty(const std::string& key, const Estimate& estimate, size_t questions) {
  if (!(estimate.high - estimate.low < 1e-12)) return estimate;
  const bool is_share = key == "accuracy" || key == "level_accuracy";
  if (!is_share) return {estimate.value, NAN, NAN};
  const Estimate exact = binomial_rate(std::llround(estimate.value * questions), questions);
  return {estimate.value, exact.low, exact.high};
}

class FigureList {
 public:
  void add(std::string key, std::string title, Statistic statistic) {
    figures_.push_back({std::move(key), std::move(title)});
    statistics_.push_back(std::move(statistic));
  }

  void add_matches(const std::string& prefix, const std::string& of, std::span<const int> predicted,
                   std::span<const int> actual) {
    add(prefix + "accuracy", "Accuracy, " + of, accuracy(predicted, actual));
    add(prefix + "weighted_f1", "Weighted F1, " + of, weighted_f1(predicted, actual));
    add(prefix + "macro_f1", "Macro F1, " + of, macro_f1(predicted, actual));
  }

  std::vector<Figure> estimate(std::span<const int> questions, uint64_t seed, Workers workers) {
    const std::vector<Estimate> estimates = bootstrap(statistics_, questions, seed, workers);
    const size_t question_count = number_count(renumbered(questions, questions.size()));
    for (size_t index = 0; index < figures_.size(); ++index) {
      figures_[index].estimate = without_false_certainty(figures_[index].key, estimates[index], question_count);
    }
    return std::move(figures_);
  }

 private:
  std::vector<Figure> figures_;
  std::vector<Statistic> statistics_;
};

void add_winner_matches(FigureList& list, const std::vector<double>& scores, const std::vector<double>& labels) {
  const auto side = [](double winner) { return static_cast<int>(2 * winner); };
  const std::vector<int> predicted = mapped(scores, side), actual = mapped(labels, side);
  list.add_matches("", "a, b or tie", predicted, actual);
  list.add("accuracy_without_ties", "Accuracy, where both pick a side",
           without_ties_in(scores, without_ties_in(labels, accuracy(predicted, actual))));
  list.add("quadratic_kappa", "Quadratic kappa", quadratic_kappa(predicted, actual));
}

void add_grade_matches(FigureList& list, const std::vector<double>& scores, const std::vector<double>& labels,
                       const EvalPlan& plan) {
  if (plan.score.pass && plan.label.pass) {
    const std::vector<int> predicted = reaching(scores, *plan.score.pass), actual = reaching(labels, *plan.label.pass);
    list.add_matches("", "pass or fail", predicted, actual);
    if (!plan.same_levels) list.add("quadratic_kappa", "Kappa, pass or fail", quadratic_kappa(predicted, actual));
  }
  if (!plan.same_levels) return;
  const auto level = [](double value) { return static_cast<int>(std::floor(value + 0.5)); };
  const std::vector<int> predicted = mapped(scores, level), actual = mapped(labels, level);
  list.add_matches("level_", "levels", predicted, actual);
  list.add("quadratic_kappa", "Quadratic kappa, levels", quadratic_kappa(predicted, actual));
}

}  // namespace

EvalPlan EvalPlan::of(const EvalRows& rows, const EvalOptions& options) {
  EvalPlan plan{meaning_of(rows.score), meaning_of(rows.label)};
  plan.within = !options.within.empty() || number_count(rows.questions) < rows.questions.size();
  plan.same_levels = plan.score.kind == Kind::numbers && plan.label.kind == Kind::numbers && plan.label.scale &&
                     (plan.score.scale == plan.label.scale || lies_on(rows.score, *plan.label.scale));

  // --pass is for the columns that need a mark, which are those on a scale of their own if there are any.
  const bool any_scale = plan.score.kind == Kind::numbers || plan.label.kind == Kind::numbers;
  const bool for_label = plan.label.kind == Kind::numbers || (!any_scale && plan.label.kind == Kind::probabilities);
  if (for_label) set_pass(plan.label, rows.label, options.pass, "--pass");
  set_pass(plan.label, rows.label, options.label_pass, "--label-pass");
  if (plan.same_levels) plan.score = plan.label;
  if (!for_label || plan.score.kind == plan.label.kind) {
    if (options.pass && for_label && any_scale && !plan.same_levels && !options.score_pass && !options.label_pass) {
      fail(ErrorKind::usage,
           "{} and {} are on different scales, so one --pass cannot serve both. Use --score-pass and --label-pass.",
           rows.score.name, rows.label.name);
    }
    set_pass(plan.score, rows.score, options.pass, "--pass");
  }
  set_pass(plan.score, rows.score, options.score_pass, "--score-pass");
  return plan;
}

std::vector<Figure> measure(const EvalRows& rows, std::span<const size_t> places, const EvalPlan& plan, uint64_t seed,
                            Workers workers) {
  std::vector<double> scores, labels;
  std::vector<int> questions;
  for (const size_t place : places) {
    scores.push_back(rows.score.values[place]);
    labels.push_back(rows.label.values[place]);
    questions.push_back(rows.questions[place]);
  }

  FigureList list;
  const auto names_sides = [](Kind kind) { return kind == Kind::winners || kind == Kind::pass_or_fail; };
  const bool any_winners = plan.score.kind == Kind::winners || plan.label.kind == Kind::winners;
  if (any_winners && names_sides(plan.score.kind) && names_sides(plan.label.kind))
    add_winner_matches(list, scores, labels);
  if (!any_winners) add_grade_matches(list, scores, labels, plan);

  if (plan.label.pass) {
    const std::vector<int> passed = reaching(labels, *plan.label.pass);
    const auto decided = [&](Statistic statistic) {
      return plan.label.kind == Kind::winners ? without_ties_in(labels, std::move(statistic)) : std::move(statistic);
    };
    list.add("auroc", "AUROC", decided(auroc(scores, passed)));
    if (plan.score.kind == Kind::probabilities) {
      list.add("calibration_error", "Calibration error", decided(calibration_error(scores, passed)));
    }
  }
  list.add("spearman", "Spearman", spearman(scores, labels));
  list.add("pearson", "Pearson", pearson(scores, labels));
  if (plan.within)
    list.add("within_accuracy", "Accuracy within a question", accuracy_within(scores, labels, questions));
  return list.estimate(questions, seed, workers);
}

}  // namespace repjudge
