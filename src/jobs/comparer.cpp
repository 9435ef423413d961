#include "jobs/comparer.h"

#include <set>

#include "judge/flags.h"

namespace repjudge {
namespace {

using Names = std::vector<std::string>;

Names names_of(const std::vector<std::optional<Preference>>& preferences) {
  Names names;
  for (const auto& preference : preferences) names.emplace_back(preference ? name_of(*preference) : "failed");
  return names;
}

std::vector<std::optional<Preference>> preferences_in(const Value& cell) {
  std::vector<std::optional<Preference>> preferences;
  if (const auto* names = std::get_if<Names>(&cell)) {
    for (const std::string& name : *names) preferences.push_back(preference_named(name));
  }
  return preferences;
}

class LlmComparer final : public Comparer {
 public:
  LlmComparer(const PairPlan& plan, Session& session) : plan_(plan), session_(session) {}

  std::string graded_by() const override { return "llm"; }

  std::vector<Column> detail_columns() const override {
    return {{"winner_reason", ColumnType::text},
            {"winner_quote", ColumnType::text},
            {"when_a_first", ColumnType::text_list},
            {"when_b_first", ColumnType::text_list}};
  }

  std::string fingerprint() const override {
    return plan_.settings().fingerprint(plan_.rubric()) + session_.fingerprint();
  }

  Pace pace() const override { return session_.pace(1, 2 * plan_.settings().samples); }

  std::vector<Comparison> compare(std::span<const Example> pairs, Observer& observer) override {
    std::vector<Comparison> comparisons;
    for (const Example& pair : pairs) {
      const PairVerdict verdict = compare_pair(pair, plan_, session_, observer);
      comparisons.push_back({verdict.winner,
                             {text_or_null(verdict.evidence.reason), text_or_null(verdict.evidence.quote),
                              names_of(verdict.when_a_first), names_of(verdict.when_b_first)},
                             verdict.flags,
                             verdict.error,
                             verdict.worth_retrying});
    }
    return comparisons;
  }

 private:
  const PairPlan& plan_;
  Session& session_;
};

class ProbeComparer final : public Comparer {
 public:
  explicit ProbeComparer(std::unique_ptr<Grader> probe) : probe_(std::move(probe)) {}

  std::string graded_by() const override { return "probe"; }
  std::vector<Column> detail_columns() const override {
    return {{"total_score_a", ColumnType::number}, {"total_score_b", ColumnType::number}};
  }
  std::string fingerprint() const override { return probe_->fingerprint(); }
  Pace pace() const override { return probe_->pace(); }

  std::vector<Comparison> compare(std::span<const Example> pairs, Observer& observer) override {
    std::vector<Example> sides;
    for (const Example& pair : pairs) {
      sides.push_back(pair);
      sides.emplace_back(pair).response = *pair.rival;
    }
    const std::vector<Grade> grades = probe_->grade(sides, observer);
    std::vector<Comparison> comparisons;
    comparisons.reserve(pairs.size());
    for (size_t i = 0; i < pairs.size(); ++i) {
      comparisons.push_back(decide(grades[2 * i], grades[2 * i + 1], is_identical_pair(pairs[i])));
    }
    return comparisons;
  }

 private:
  Comparison decide(const Grade& a, const Grade& b, bool identical) const {
    const auto total_a = total_of(a, probe_->rubric()), total_b = total_of(b, probe_->rubric());
    if (!total_a || !total_b) return {.error = total_a ? "B: " + b.error : "A: " + a.error};
    std::set<std::string> flags(a.flags.begin(), a.flags.end());
    flags.insert(b.flags.begin(), b.flags.end());
    if (identical) flags.insert(flag::identical);
    Preference winner = total_a->score > total_b->score ? Preference::a : Preference::b;
    if (identical || total_a->score == total_b->score) winner = Preference::tie;
    return {winner, {total_a->score, total_b->score}, {flags.begin(), flags.end()}};
  }

  std::unique_ptr<Grader> probe_;
};

}  // namespace

std::unique_ptr<Comparer> make_llm_comparer(const PairPlan& plan, Session& session) {
  return std::make_unique<LlmComparer>(plan, session);
}

std::unique_ptr<Comparer> make_probe_comparer(std::unique_ptr<Grader> probe) {
  return std::make_unique<ProbeComparer>(std::move(probe));
}

LlmDetails read_llm_details(std::span<const Value> details) {
  const auto text = [](const Value& cell) {
    const auto* found = std::get_if<std::string>(&cell);
    return found != nullptr ? *found : "";
  };
  return {text(details[0]), text(details[1]), preferences_in(details[2]), preferences_in(details[3])};
}

}  // namespace repjudge
