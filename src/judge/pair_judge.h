#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "grade/example.h"
#include "judge/arrangement.h"
#include "judge/evidence.h"
#include "judge/language.h"
#include "judge/reply.h"
#include "judge/settings.h"
#include "llm/session.h"

namespace repjudge {

// In all of these, `a` is the example's response and `b` its rival, wherever they were shown.
struct PairVerdict {
  std::optional<Preference> winner;  // Empty with an error, or when orders or judges cancel out.
  Evidence evidence;
  std::vector<std::optional<Preference>> when_a_first, when_b_first;  // By judge.
  std::vector<std::string> flags;
  std::string error;
  bool worth_retrying = false;
};

// The prompts that compare a pair. It needs no model, so a dry run can use it.
class PairPlan {
 public:
  PairPlan(Rubric rubric, const JudgeSettings& settings);
  PairPlan(const PairPlan&) = delete;
  PairPlan& operator=(const PairPlan&) = delete;

  const Rubric& rubric() const { return rubric_; }
  const JudgeSettings& settings() const { return settings_; }
  // Two for each sample: with A first, then with B first.
  std::vector<ChatRequest> requests(const Example& shown, size_t judge) const;

 private:
  Rubric rubric_;
  JudgeSettings settings_;
  const Language& language_;
  std::vector<Arrangement> arrangements_;
};

// Whether the two responses are the same but for outer spaces.
bool is_identical_pair(const Example& pair);

// Asks every judge in both orders. A judge whose orders disagree has no vote.
PairVerdict compare_pair(const Example& pair, const PairPlan& plan, Session& session, Observer& observer);

}  // namespace repjudge
