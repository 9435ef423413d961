#pragma once

#include <string>
#include <vector>

#include "repjudge/common_options.h"
#include "repjudge/graded_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct ReportOptions {
  InputOptions input;
  ColumnOptions columns;
  GradedOptions graded;
  std::string output;
  std::vector<std::string> by;
  std::string label;

  void declare(OptionList& options);
};

// Writes one self-contained HTML page about scored or compared rows.
Summary report(const ReportOptions& options, Observer& observer);

}  // namespace repjudge
