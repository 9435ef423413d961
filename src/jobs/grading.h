#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "grade/grader.h"
#include "jobs/job_loop.h"
#include "repjudge/summary.h"

namespace repjudge {

struct GradingReport {
  Summary summary;  // Complete as it is. A verb may add lines, and keys to its JSON.
  JobReport job;
  uint64_t scored = 0;
  std::map<std::string, uint64_t> flags;  // How many rows have each.
};

// Sees each row's grade once, in order, on one thread, also when it came from the journal. With --turns all, `example`
// is the worst turn. It may have a `problem`.
using GradeWatcher = std::function<void(const RowBatch& batch, size_t row, const Example& example, const Grade& grade)>;

// Grades every row and writes it with the result columns. `task` labels the progress: "Scoring".
GradingReport run_grading(std::string_view task, TableReader& table, const ExampleReader& examples, Grader& grader,
                          const ColumnOptions& columns, const OutputOptions& output, Observer& observer,
                          const GradeWatcher& watch = {});

}  // namespace repjudge
