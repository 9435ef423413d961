#pragma once

#include <span>
#include <string>
#include <vector>

#include "grade/grader.h"
#include "jobs/example_reader.h"
#include "table/table_writer.h"

namespace repjudge {

struct RowResult {
  std::vector<Values> outputs;  // One output row each; nearly always one.
  bool worth_retrying = false;  // Not journalled, so a resumed run works on the row again.
};

// The work that a verb does on each row.
class RowWork {
 public:
  virtual ~RowWork() = default;

  virtual std::vector<Column> columns() const = 0;
  // Changes whenever the same examples could give a different result.
  virtual std::string fingerprint() const = 0;
  virtual Pace pace() const = 0;
  // One result a row. A row is its examples, which may have a `problem`.
  virtual std::vector<RowResult> run(std::span<const std::vector<Example>> rows, Observer& observer) = 0;
  // Sees every output row once, in order, on one thread, including those from the journal. Summaries come from here.
  virtual void tally(const RowBatch& batch, size_t row, std::span<const Example> examples, const Values& output) = 0;
};

struct JobReport {
  uint64_t rows = 0;
  uint64_t resumed = 0;  // Rows that came from the journal.
  double seconds = 0;
  std::vector<std::string> remarks;
};

// Reads, works, restores order and writes, with progress and cancellation. Results are journalled until the output is
// whole, so the same command carries on after a crash. `task` labels the progress: "Scoring".
JobReport run_job(std::string_view task, TableReader& table, const ExampleReader& examples, RowWork& work,
                  const OutputOptions& output, Observer& observer);

}  // namespace repjudge
