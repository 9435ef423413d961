#pragma once

#include <string>
#include <vector>

#include "judge/lean.h"
#include "judge/llm_grader.h"
#include "repjudge/summary.h"
#include "table/row_batch.h"

namespace repjudge {

// What a summary says about LLM judges, beyond what it says about any grader.
class JudgeTally {
 public:
  JudgeTally(const LlmGrader& grader, const std::vector<Endpoint>& judges, const JudgeSettings& settings,
             bool shows_reasons);

  void add(const RowBatch& batch, size_t row, const Example& example, const Grade& grade);
  void report(Summary& summary) const;

 private:
  struct Mean {
    double sum = 0;
    uint64_t count = 0;
  };

  void add_reasons(const std::string& location, const Grade& grade);
  void report_judges(Summary& summary) const;

  const LlmGrader& grader_;
  const std::vector<Endpoint>& judges_;
  const JudgeSettings& settings_;
  bool shows_reasons_;
  LeanMeter lean_;
  std::vector<Mean> means_;
  uint64_t short_of_samples_ = 0, without_range_ = 0;
  std::vector<std::string> reasons_;
};

}  // namespace repjudge
