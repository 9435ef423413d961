#pragma once

#include <span>
#include <vector>

#include "grade/grader.h"
#include "table/value.h"

namespace repjudge {

// The result columns of a grader, and the way between a grade and its cells.
class GradeColumns {
 public:
  explicit GradeColumns(const Grader& grader);

  const std::vector<Column>& columns() const { return columns_; }
  // `grade` has been through settle().
  Values cells_of(const Grade& grade) const;
  // Ignores cells after its own.
  Grade grade_in(const Values& cells) const;

 private:
  Rubric rubric_;
  std::vector<size_t> fields_;  // Which of an aspect's fields this grader writes.
  size_t notes_;
  std::vector<Column> columns_;
};

}  // namespace repjudge
