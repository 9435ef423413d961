#include "jobs/cascade_grader.h"

#include "base/fail.h"

namespace repjudge {

std::vector<GradedBy> CascadeGrader::sources() const {
  std::vector<GradedBy> sources = {GradedBy::probe, GradedBy::llm};
  if (teacher_.has_corrections()) sources.push_back(GradedBy::person);
  return sources;
}

std::vector<Grade> CascadeGrader::grade(std::span<const Example> examples, Observer& /*observer*/) {
  std::vector<Grade> grades;
  for (const Example& example : examples) {
    const std::optional<size_t> row = rows_.place_of(text_key(example));
    if (!row)
      fail(ErrorKind::input, "row {} changed while the file was being graded. Run the command again.", example.row + 1);
    grades.push_back(teacher_.corrected(*row, grade_of(*row)));
  }
  return grades;
}

Grade CascadeGrader::grade_of(size_t row) const {
  if (const std::optional<Grade>& judged = teacher_.grade_of(row)) return *judged;
  if (result_.no_student) return {.error = "the budget ran out, and no probe could be trained"};
  Grade grade = student_.grade_of(row);
  if (result_.routes[row] == Route::uncertified && grade.error.empty()) grade.flags.emplace_back("uncertified");
  return grade;
}

}  // namespace repjudge
