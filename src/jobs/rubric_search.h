#pragma once

#include <string>

#include "grade/rubric.h"
#include "repjudge/graded_options.h"
#include "table/table_reader.h"

namespace repjudge {

struct FoundRubric {
  Rubric rubric;
  std::string origin;  // For the summary: "general, from the archive".
  // False if no rubric fits. The aspects and scales are then read off the file, and the pass marks are NaN.
  bool known = true;
};

// The rubric that the options name, or else the first that gives the totals and passes of the file's first rows: of
// the archive's runs, the built-in ones, and plain ones on the usual scales.
FoundRubric find_rubric(const TableReader& table, const GradedOptions& options);

}  // namespace repjudge
