#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "repjudge/common_options.h"
#include "repjudge/defaults.h"
#include "repjudge/llm_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct DistillOptions {
  InputOptions input;
  ColumnOptions columns;
  OutputOptions output;
  LlmOptions llm;
  JudgingOptions judging;
  ScoringOptions scoring;
  ComputeOptions compute;
  std::optional<int64_t> budget;
  double agreement = 0.9;
  std::string save_probe;
  std::string backbone = default_backbone;
  bool no_reference = false;
  bool no_guard = false;

  void declare(OptionList& options);
};

// Has an LLM label a sample, trains and certifies a probe, and grades each row with one of the two.
Summary distill(const DistillOptions& options, Observer& observer);

}  // namespace repjudge
