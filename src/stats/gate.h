#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stats/estimate.h"

namespace repjudge {

// One comparison of a candidate with a baseline.
struct GatePair {
  std::optional<double> points;  // 1 for a win, 0.5 for a tie, 0 for a loss. Empty if the comparison failed.
  int group = 0;                 // Pairs of one group may be correlated.
  bool order_dependent = false;
  bool identical = false;
};

enum class GateResult { passed, failed, too_few_rows, too_many_failures, order_dependent };

struct GateDecision {
  GateResult result;
  double bar;            // The win rate to clear.
  Estimate worst, best;  // With failed pairs as losses, and as wins.
  uint64_t failed = 0, identical = 0, order_dependent = 0;
  uint64_t judged = 0;     // Neither failed nor identical.
  uint64_t more_rows = 0;  // With too_few_rows: about how many more would decide, if the win rate stays.
};

// Whether the candidate's win rate is at least one half less `margin`, at 95% confidence.
GateDecision decide_gate(const std::vector<GatePair>& pairs, double margin);

}  // namespace repjudge
