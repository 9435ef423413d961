#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grade/rubric.h"

namespace repjudge {

enum class GradedBy { probe, llm, person };

// One aspect of one row. Each kind of grader fills its own fields.
struct AspectGrade {
  std::optional<double> score;  // Continuous, on the aspect's scale. Empty when the aspect could not be scored.
  std::optional<int> level;
  std::optional<double> pass_probability;  // Probe.
  std::string reason, quote;               // LLM.
  std::optional<double> range;             // LLM: highest sample minus lowest.
  std::optional<int> samples;              // LLM.
  std::optional<double> human;             // Person. It outranks `score`.

  std::optional<double> deciding_score() const { return human ? human : score; }
};

struct Grade {
  std::vector<AspectGrade> aspects;  // In the rubric's order. May be empty when `error` is set.
  GradedBy graded_by = GradedBy::probe;
  std::vector<std::string> flags;
  std::vector<std::string> notes;  // One for each of the grader's note_columns().
  std::string error;               // Why the row has no total.
  bool worth_retrying = false;     // The error may pass, so a resumed run grades the row again.
};

struct Total {
  double score;
  bool passed;
};

// The weighted mean on the rubric's scale, with vetoes applied. Empty when a missing aspect could change the result.
std::optional<Total> total_of(const Grade& grade, const Rubric& rubric);

// Leaves a grade with an entry for each aspect, only finite numbers, and either a total or an error, never both.
void settle(Grade& grade, const Rubric& rubric);

}  // namespace repjudge
