#pragma once

#include <set>
#include <vector>

#include "review/store.h"

namespace repjudge {

// What people's decisions on a rubric are used for: teaching the judge, and testing it. No text does both.
class Corrections {
 public:
  Corrections(const ReviewStore& store, const Standard& standard);

  bool is_random(uint64_t text) const { return random_.contains(text); }
  // A few corrections from outside the random parts, those with notes first. The largest third is left for the bank.
  std::vector<WorkedExample> examples() const;
  // The largest disagreements, then random rows that the machine got right, and none of `examples`.
  std::vector<Decision> bank(const std::vector<WorkedExample>& examples) const;

 private:
  std::set<uint64_t> random_;
  std::vector<Decision> wrong_;  // Largest first.
  std::vector<Decision> right_;  // Those of the random parts first.
};

}  // namespace repjudge
