#pragma once

#include <span>
#include <string>
#include <vector>

#include "grade/example.h"
#include "grade/grade.h"
#include "repjudge/observer.h"

namespace repjudge {

// How the job loop should feed a piece of work.
struct Pace {
  size_t batch_rows = 64;
  size_t batches_at_once = 1;  // Above 1, the work is called from that many threads.
};

// Turns examples into grades: a probe, an LLM panel, stored corrections, or a cascade of them.
class Grader {
 public:
  virtual ~Grader() = default;

  virtual const Rubric& rubric() const = 0;
  // Who may grade a row. It decides which columns are written.
  virtual std::vector<GradedBy> sources() const = 0;
  // Text columns of its own, such as "comment".
  virtual std::vector<std::string> note_columns() const { return {}; }
  // Changes whenever the same example could get a different grade.
  virtual std::string fingerprint() const = 0;
  virtual Pace pace() const { return {}; }

  // One grade an example, none of which has a `problem`. A row that fails gets an `error`; an Error stops the run.
  virtual std::vector<Grade> grade(std::span<const Example> examples, Observer& observer) = 0;
};

}  // namespace repjudge
