#include "report/estimates.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/wording.h"
#include "stats/intervals.h"

namespace repjudge {

std::string Measure::text_of(double value) const {
  if (std::isnan(value)) return "–";
  return is_rate ? fmt::format("{:.1f}%", 100 * value) : fmt::format("{:.2f}", value);
}

std::string Measure::text_of(const Estimate& estimate) const {
  if (std::isnan(estimate.value)) return "–";
  return fmt::format("{} ({} to {})", text_of(estimate.value), text_of(estimate.low), text_of(estimate.high));
}

std::optional<double> machine_result(const GradedRow& row, bool pairs) {
  if (!pairs) return row.machine_total ? std::optional(row.machine_total->score) : std::nullopt;
  return row.machine.any() || row.error.empty() ? std::optional(row.machine.points()) : std::nullopt;
}

Estimates::Estimates(const Standard& standard, bool with_aspects) : pairs_(standard.pairs) {
  const auto add = [&](const std::string& key, const std::string& name, bool is_rate, const Scale& scale) {
    series_.push_back({{key, name, is_rate, scale}, CorrectedMean(scale.low, scale.high)});
  };
  add(pairs_ ? "win_rate" : "pass_rate", pairs_ ? "Win rate of B" : "Pass rate", true, {0, 1, pairs_ ? 0.5 : NAN});
  if (!pairs_) add("total_score", "Mean total", false, standard.rubric.scale);
  for (size_t i = 0; with_aspects && i < standard.aspects(); ++i) {
    const Aspect& aspect = standard.rubric.aspects[i];
    add(aspect.name + "_score", aspect.name, false, aspect.scale);
  }
}

void Estimates::add(const GradedRow& row, int question, bool sampled) {
  using Number = std::optional<double>;
  const auto add = [&](Series& series, Number machine, Number human) {
    // A row with nothing to grade could never have been drawn.
    if (row.example.problem.empty()) series.corrected.add(machine, sampled ? human : std::nullopt);
    if (!machine) return;
    series.values.push_back(*machine);
    series.questions.push_back(question);
  };
  if (pairs_)
    return add(series_[0], machine_result(row, true), row.human.any() ? Number(row.human.points()) : Number());
  const auto passed = [](const std::optional<Total>& total) { return total ? Number(total->passed) : Number(); };
  const auto score = [](const std::optional<Total>& total) {
    return total && !std::isnan(total->score) ? Number(total->score) : Number();
  };
  add(series_[0], passed(row.machine_total), passed(row.human_total));
  add(series_[1], score(row.machine_total), score(row.human_total));
  for (size_t i = 2; i < series_.size(); ++i) add(series_[i], row.machine.scores[i - 2], row.human.scores[i - 2]);
}

std::vector<Measure> Estimates::measures() const {
  std::vector<Measure> measures;
  for (const Series& series : series_) {
    Measure& measure = measures.emplace_back(series.measure);
    measure.rows = series.values.size();
    measure.machine = bounded_mean(series.values, series.questions, measure.scale.low, measure.scale.high);
    measure.labels = series.corrected.labels();
    measure.corrected = series.corrected.estimate();
  }
  return measures;
}

Agreement::Agreement(const Standard& standard) : verdicts{"fail", "pass"}, aspects(standard.aspects()) {
  if (standard.pairs) verdicts.assign(winners.begin(), winners.end());
  counts.assign(verdicts.size(), std::vector<size_t>(verdicts.size()));
}

void Agreement::add(const GradedRow& row) {
  if (row.human_total && row.machine_total) ++counts[row.human_total->passed][row.machine_total->passed];
  if (!row.human.winner.empty() && machine_result(row, true)) {
    const auto place = [](std::string_view winner) { return std::ranges::find(winners, winner) - winners.begin(); };
    ++counts[place(row.human.winner)][place(row.machine.any() ? row.machine.winner : "tie")];
  }
  for (size_t i = 0; i < aspects.size(); ++i) {
    if (!row.human.scores[i] || !row.machine.scores[i]) continue;
    const double lean = *row.machine.scores[i] - *row.human.scores[i];
    ++aspects[i].rows;
    aspects[i].same += std::abs(lean) <= 0.5;
    aspects[i].within_one += std::abs(lean) <= 1.5;
    aspects[i].lean += lean;
  }
}

uint64_t Agreement::rows() const {
  uint64_t rows = 0;
  for (const auto& line : counts) rows += std::reduce(line.begin(), line.end());
  return rows;
}

uint64_t Agreement::agreed() const {
  uint64_t agreed = 0;
  for (size_t i = 0; i < counts.size(); ++i) agreed += counts[i][i];
  return agreed;
}

std::string Agreement::text(bool random) const {
  const Measure rate{.is_rate = true};
  const Estimate share = binomial_rate(agreed(), rows());
  return fmt::format("{} of {}, {}", with_commas(agreed()), counted(rows(), "row"),
                     random ? rate.text_of(share) : rate.text_of(share.value));
}

}  // namespace repjudge
