#pragma once

#include "repjudge/common_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct EvalOptions {
  InputOptions input;
  std::string score = "total_score";
  std::string label;
  std::string by;
  std::string within;  // Empty means the question column, if there is one.
  std::optional<double> pass, score_pass, label_pass;
  int64_t seed = 0;
  std::optional<int64_t> threads;

  void declare(OptionList& options);
};

// Measures how well a score column agrees with a label column. The table of figures goes to `observer.print`.
Summary eval(const EvalOptions& options, Observer& observer);

}  // namespace repjudge
