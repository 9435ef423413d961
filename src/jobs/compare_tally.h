#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "jobs/comparer.h"
#include "jobs/error_tally.h"
#include "jobs/job_loop.h"
#include "judge/win_rate.h"
#include "repjudge/summary.h"

namespace repjudge {

// Where the pairs came from.
struct PairSource {
  std::string a, b;  // The two columns or files.
  std::string columns;
  uint64_t only_in_b = 0;  // Rows of the second file that the first lacks. They count as not compared.
  std::string unmatched;   // Their keys.
};

class CompareTally {
 public:
  // `judges` is empty for a probe.
  CompareTally(std::vector<std::string> judges, bool shows_reasons)
      : judges_(std::move(judges)), shows_reasons_(shows_reasons), biases_(judges_.size()) {}

  void add(const RowBatch& batch, size_t row, const Example& pair, const Comparison& comparison);
  Summary summary(const JobReport& job, const PairSource& source) const;

 private:
  uint64_t wins(Preference winner) const { return wins_.at(static_cast<size_t>(winner)); }
  void report_rates(Summary& summary, const std::string& basis) const;
  void report_biases(Summary& summary) const;

  std::vector<std::string> judges_;
  bool shows_reasons_;
  std::vector<PositionBias> biases_;
  WinRate win_rate_;
  std::array<uint64_t, 4> wins_{};
  uint64_t undecided_ = 0;
  std::map<std::string, uint64_t> flags_;
  ErrorTally errors_;
  std::vector<std::string> reasons_;
};

}  // namespace repjudge
