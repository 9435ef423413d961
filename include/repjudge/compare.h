#pragma once

#include "repjudge/common_options.h"
#include "repjudge/llm_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct CompareOptions {
  InputOptions input;
  ColumnOptions columns;
  OutputOptions output;
  LlmOptions llm;
  JudgingOptions judging = {.samples = 1};
  std::string probe;
  ComputeOptions compute;
  std::optional<double> gate;  // How far B's win rate may fall below one half.
  std::string summary;         // A Markdown file.

  void declare(OptionList& options);
};

// Says which of two answers is better. The input is one file of pairs, or two files of answers, A and B.
Summary compare(const CompareOptions& options, Observer& observer);

}  // namespace repjudge
