#pragma once

#include <string>

#include "distill/cascade.h"
#include "distill/probe_student.h"
#include "jobs/llm_teacher.h"

namespace repjudge {

// Hands out the grades of a cascade that has run. Its columns are known before that.
class CascadeGrader final : public Grader {
 public:
  CascadeGrader(const DistinctExamples& rows, const LlmTeacher& teacher, const ProbeStudent& student,
                const CascadeResult& result, std::string fingerprint)
      : rows_(rows), teacher_(teacher), student_(student), result_(result), fingerprint_(std::move(fingerprint)) {}

  const Rubric& rubric() const override { return teacher_.grader().rubric(); }
  std::vector<GradedBy> sources() const override;
  std::vector<std::string> note_columns() const override { return teacher_.grader().note_columns(); }
  std::string fingerprint() const override { return fingerprint_; }
  std::vector<Grade> grade(std::span<const Example> examples, Observer& observer) override;

 private:
  Grade grade_of(size_t row) const;

  const DistinctExamples& rows_;
  const LlmTeacher& teacher_;
  const ProbeStudent& student_;
  const CascadeResult& result_;
  std::string fingerprint_;
};

}  // namespace repjudge
