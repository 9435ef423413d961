#pragma once

#include "repjudge/common_options.h"
#include "repjudge/llm_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct GenerateOptions {
  InputOptions input;
  ColumnOptions columns;
  OutputOptions output;
  LlmOptions llm;
  std::string system;
  int64_t samples = 1;
  double temperature = 0.7;
  std::optional<double> top_p;
  int64_t max_tokens = 2048;
  std::optional<int64_t> seed;

  void declare(OptionList& options);
};

// Has an LLM answer each row's question.
Summary generate(const GenerateOptions& options, Observer& observer);

}  // namespace repjudge
