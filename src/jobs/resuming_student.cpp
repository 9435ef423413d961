#include "jobs/resuming_student.h"

#include "jobs/grade_columns.h"

namespace repjudge {

std::vector<ProbeStudent::Assessment> ResumingStudent::assess(std::span<const Example> examples) {
  if (!journal_) journal_.emplace(path_, grader().fingerprint(), fresh_);
  const GradeColumns columns(grader());
  std::vector<Assessment> assessments(examples.size());
  std::vector<Example> unseen;
  std::vector<size_t> positions;
  for (size_t i = 0; i < examples.size(); ++i) {
    if (const auto earlier = journal_->find(examples[i].row, examples.subspan(i, 1))) {
      assessments[i] = {columns.grade_in(earlier->front()), std::get<double>(earlier->front().back())};
    } else {
      unseen.push_back(examples[i]);
      positions.push_back(i);
    }
  }

  std::vector<Assessment> made = ProbeStudent::assess(unseen);
  std::string entries;
  for (size_t i = 0; i < unseen.size(); ++i) {
    Values cells = columns.cells_of(made[i].grade);
    cells.emplace_back(made[i].chance);
    entries += journal_->entry(unseen[i].row, {&unseen[i], 1}, {cells});
    assessments[positions[i]] = std::move(made[i]);
  }
  journal_->append(entries);
  return assessments;
}

}  // namespace repjudge
