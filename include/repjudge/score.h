#pragma once

#include <string>

#include "repjudge/common_options.h"
#include "repjudge/defaults.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct ScoreOptions {
  InputOptions input;
  ColumnOptions columns;
  OutputOptions output;
  ComputeOptions compute;
  std::string probe = default_probe;
  std::string backbone;
  bool explain = false;

  void declare(OptionList& options);
};

// Grades rows with a probe.
Summary score(const ScoreOptions& options, Observer& observer);

}  // namespace repjudge
