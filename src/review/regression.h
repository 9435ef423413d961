#pragma once

#include <vector>

#include "review/store.h"

namespace repjudge {

// How near one run of a judge came to people's grades.
struct Closeness {
  uint64_t rows = 0;
  double gaps = 0;                  // Summed, each as a share of the scale.
  uint64_t totals = 0, agreed = 0;  // Rows with a pass or fail from both, and with the same.

  void add(const Marks& judge, const Decision& decision, const Standard& standard);
  double mean_gap() const { return gaps / rows; }
};

struct Regression {
  Closeness all;          // Every row that the new run scored.
  Closeness before, now;  // The rows that both runs scored.
  uint64_t worse = 0, better = 0;
  double p_value = 1;  // For the new run's being further from people.

  bool dropped() const { return p_value <= 0.05; }
};

// Both runs are held against people's present grades. `before_chose_the_bank` says that it is the run that people
// reviewed.
Regression compare_runs(const std::vector<Decision>& bank, const Recheck& before, bool before_chose_the_bank,
                        const Recheck& now, const Standard& standard);

}  // namespace repjudge
