#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace repjudge {

// One row of a random sample that the scorer was not fitted to.
struct ScoredTrial {
  double score;  // Higher means surer.
  bool right;
};

struct Certificate {
  double threshold;  // The claim is about rows that score this or more.
  size_t covered;    // How many of the sample do,
  size_t right;      // and how many of those were right.
};

// The lowest threshold above which rows are right at least `target` of the time, at 95% confidence. Empty if the sample
// proves that of none. 0 < target < 1.
std::optional<Certificate> certify_threshold(std::vector<ScoredTrial> sample, double target);

// Fewer covered rows certify nothing, even if all are right: 29 at 0.90, 59 at 0.95.
size_t fewest_rows_to_certify(double target);

}  // namespace repjudge
