#pragma once

#include <string>

#include "repjudge/llm_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct RecheckOptions {
  LlmOptions llm;
  JudgingOptions judging;
  ScoringOptions scoring;
  std::string output;
  bool accept = false;

  void declare(OptionList& options);
};

// Judges the bank of reviewed rows afresh, and fails if the judge agrees with people less than it did.
Summary recheck(const RecheckOptions& options, Observer& observer);

}  // namespace repjudge
