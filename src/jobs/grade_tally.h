#pragma once

#include <map>
#include <string>
#include <vector>

#include "jobs/error_tally.h"
#include "jobs/grading.h"

namespace repjudge {

// Sums up a run's grades, in constant memory.
class GradeTally {
 public:
  explicit GradeTally(const Rubric& rubric) : rubric_(rubric), aspects_(rubric.aspects.size()) {}

  void add(const Grade& grade, const RowBatch& batch, size_t row);
  // `columns` describes those that were read.
  GradingReport report(const JobReport& job, const std::string& columns) const;

 private:
  struct Mean {
    uint64_t count = 0;
    double sum = 0;

    void add(double score);
    double value() const { return sum / count; }
  };

  std::vector<std::string> lines(const JobReport& job, const std::string& columns) const;
  std::string json(const JobReport& job, const std::string& columns) const;

  const Rubric& rubric_;
  Mean total_;
  std::vector<Mean> aspects_;
  uint64_t passed_ = 0;
  std::map<std::string, uint64_t> flags_;
  ErrorTally errors_;
};

}  // namespace repjudge
