#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grade/grader.h"
#include "judge/consensus.h"
#include "judge/score_plan.h"
#include "llm/session.h"

namespace repjudge {

// Direct scoring by all the models of a session. Any number of threads may grade at once.
class LlmGrader : public Grader {
 public:
  // `with_references` adds the column of differences from the reference answer.
  LlmGrader(const ScorePlan& plan, Session& session, bool with_references)
      : plan_(plan), session_(session), with_references_(with_references) {}

  const Rubric& rubric() const override { return plan_.rubric(); }
  std::vector<GradedBy> sources() const override { return {GradedBy::llm}; }
  std::vector<std::string> note_columns() const override;
  std::string fingerprint() const override;
  Pace pace() const override;
  std::vector<Grade> grade(std::span<const Example> examples, Observer& observer) override;

  // What each judge of a panel gave in total, read back from one of its grades.
  std::vector<std::optional<double>> totals_in(const Grade& grade) const;

 private:
  size_t judges() const { return session_.endpoints().size(); }
  Grade with_notes(Consensus consensus) const;

  const ScorePlan& plan_;
  Session& session_;
  bool with_references_;
};

}  // namespace repjudge
