#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grade/graded_row.h"
#include "stats/corrected_mean.h"

namespace repjudge {

// One figure about some rows.
struct Measure {
  std::string key;   // "pass_rate", "total_score", "win_rate", "clarity_score"
  std::string name;  // "Pass rate"
  bool is_rate;
  Scale scale;
  uint64_t rows;     // That the machine graded.
  Estimate machine;  // Clustered by question.
  uint64_t labels;
  Estimate corrected;  // What the better labels would give on all rows.

  // "71.4%" or "3.85"; and that with its interval: "3.85 (3.70 to 4.00)".
  std::string text_of(double value) const;
  std::string text_of(const Estimate& estimate) const;
};

// The pass rate and mean scores of rows, or the win rate of pairs: by the machine, and corrected by a random sample.
class Estimates {
 public:
  Estimates(const Standard& standard, bool with_aspects);

  // `question` numbers the row's question. `sampled` says that its human marks are part of a random sample.
  void add(const GradedRow& row, int question, bool sampled);
  std::vector<Measure> measures() const;

 private:
  struct Series {
    Measure measure;
    CorrectedMean corrected;
    std::vector<double> values;
    std::vector<int> questions;
  };

  bool pairs_;
  std::vector<Series> series_;
};

// What the machine gave a row in all: its total, or B's points. A pair without a winner that did not fail counts half.
std::optional<double> machine_result(const GradedRow& row, bool pairs);

// How often the machine and people agree, on the rows that both graded.
struct Agreement {
  struct OnAspect {
    uint64_t rows = 0, same = 0, within_one = 0;
    double lean = 0;  // Summed, the machine's score minus the person's.
  };

  explicit Agreement(const Standard& standard);
  void add(const GradedRow& row);
  uint64_t rows() const;
  uint64_t agreed() const;
  // "41 of 50 rows, 82.0% (68.6% to 91.4%)". Only a random sample has an interval.
  std::string text(bool random) const;

  std::vector<std::string> verdicts;        // Fail and pass, or the winners.
  std::vector<std::vector<size_t>> counts;  // By the person's verdict, then the machine's.
  std::vector<OnAspect> aspects;
};

}  // namespace repjudge
