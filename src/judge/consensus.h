#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "grade/grade.h"
#include "judge/evidence.h"

namespace repjudge {

// What one judge said of one aspect, once.
struct Sample {
  size_t judge = 0;
  std::optional<double> score;
  Evidence evidence;
  std::string comment, differences;  // From the same reply.
  std::string problem;               // Why there is no score.
  bool worth_retrying = false;
};

struct Consensus {
  Grade grade;
  std::string comment, differences;
  std::vector<std::optional<double>> totals;  // What each judge alone would have given.
};

// Each judge's median, then the mean of the judges. `samples` has one list for each of the rubric's aspects.
Consensus consensus_of(std::span<const std::vector<Sample>> samples, size_t judges, const Rubric& rubric);

}  // namespace repjudge
