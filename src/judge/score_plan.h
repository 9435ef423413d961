#pragma once

#include <span>
#include <vector>

#include "grade/example.h"
#include "judge/arrangement.h"
#include "judge/language.h"
#include "judge/settings.h"

namespace repjudge {

// One prompt of direct scoring.
struct ScoreCall {
  size_t sample;
  const Arrangement* arrangement;
  std::vector<const Example*> rows;
};

// Decides which prompts grade some rows. It needs no model, so a dry run can use it.
class ScorePlan {
 public:
  ScorePlan(Rubric rubric, const JudgeSettings& settings);
  ScorePlan(const ScorePlan&) = delete;
  ScorePlan& operator=(const ScorePlan&) = delete;

  const Rubric& rubric() const { return rubric_; }
  const JudgeSettings& settings() const { return settings_; }
  // How many rows calls_for() should get at a time.
  size_t rows_together() const;

  // What each judge is asked. In batches, a row gets new companions and a new place for each sample.
  std::vector<ScoreCall> calls_for(std::span<const Example> shown) const;
  ChatRequest request(const ScoreCall& call, size_t judge) const;
  // What the first judge is asked first.
  std::vector<ChatRequest> first_sample(std::span<const Example> shown) const;

 private:
  Rubric rubric_;
  JudgeSettings settings_;
  const Language& language_;
  std::vector<std::vector<Arrangement>> arrangements_;  // By group of aspects, then by sample.
};

// Whether the rubric is the built-in one for grading against a reference answer, or a copy of it.
bool needs_reference(const Rubric& rubric);

}  // namespace repjudge
