#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace repjudge {

// How many rows of a group to keep.
class Quota {
 public:
  // "20%" or "0.2" is a share, and "100" is a number of rows.
  explicit Quota(const std::string& text);

  // A share is rounded up, so that a small group keeps its best row.
  uint64_t of(uint64_t rows) const;
  // "20%", "100 rows"
  std::string describe() const;

 private:
  double share_ = 0;
  uint64_t rows_ = 0;
};

struct Selection {
  std::vector<bool> chosen;
  uint64_t groups = 0;
  uint64_t lost_ties = 0;  // Rows left out although they equal one that was chosen.
};

// The highest-ranked rows of each group; of equal rows, the earlier. A NaN rank takes no part. `groups` has a key for
// each row, or is empty if there is one group.
Selection select_top(const std::vector<double>& ranks, const std::vector<uint64_t>& groups, const Quota& quota);

}  // namespace repjudge
