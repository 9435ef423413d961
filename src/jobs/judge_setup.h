#pragma once

#include <optional>

#include "jobs/example_reader.h"
#include "judge/score_plan.h"
#include "llm/session.h"
#include "repjudge/llm_options.h"
#include "repjudge/summary.h"
#include "review/store.h"

namespace repjudge {

// How `judge` and `recheck` ask for scores: the rubric, the settings, and the examples that people's corrections give.
class JudgeSetup {
 public:
  JudgeSetup(const LlmOptions& llm, const JudgingOptions& judging, const ScoringOptions& scoring, Observer& observer);

  const Standard& standard() const { return standard_; }
  const ScorePlan& plan() const { return *plan_; }
  // As people saw them, without masks.
  const std::vector<WorkedExample>& examples() const { return settings_.examples; }
  // A request for blank rows, for the archive's record.
  ChatRequest typical_request(bool with_reference) const;

  // Says which examples the judge will see, and how many calls that repeats: those that the archive could have answered
  // with the examples of an earlier run, or with none. Returns that number, which is unknown for a pipe.
  std::optional<uint64_t> announce_examples(const InputOptions& input, const TableReader& table,
                                            const ExampleReader& reader, const Session& session,
                                            Observer& observer) const;
  void report_examples(Summary& summary, std::optional<uint64_t> repeats = std::nullopt) const;

 private:
  std::string examples_line(std::optional<uint64_t> repeats) const;

  Standard standard_;
  JudgeSettings settings_;
  std::filesystem::path archive_;
  std::string source_;
  std::optional<ScorePlan> plan_;
};

}  // namespace repjudge
