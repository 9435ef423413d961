#pragma once

#include "repjudge/common_options.h"
#include "repjudge/llm_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct JudgeOptions {
  InputOptions input;
  ColumnOptions columns;
  OutputOptions output;
  LlmOptions llm;
  JudgingOptions judging;
  ScoringOptions scoring;

  void declare(OptionList& options);
};

// Grades rows against a rubric with one or more LLMs.
Summary judge(const JudgeOptions& options, Observer& observer);

}  // namespace repjudge
