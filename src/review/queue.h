#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "grade/graded_row.h"

namespace repjudge {

// Stored reviews find their rows by this, so it must never change.
uint64_t text_key(const Example& example);

// Names a row by what it says, so that it needs no id, and is found again after sorting or scoring anew.
struct RowKey {
  uint64_t text = 0;
  uint32_t repeat = 0;  // How many earlier rows say the same.

  auto operator<=>(const RowKey&) const = default;
};

// A row's random number, by which the random order runs.
uint64_t lot_of(RowKey key, uint64_t seed);

// What choosing a sample needs to know of a file's rows. Those that hold no example cannot be reviewed.
class Population {
 public:
  struct Member {
    uint64_t index;  // Among all the file's rows.
    RowKey key;
    bool flagged;
    double distance;  // From the pass mark, or from a tie.
  };

  // Call it for every row, in order. Empty for a row that cannot be reviewed.
  std::optional<RowKey> add(const GradedRow& row, const Standard& standard);

  uint64_t rows() const { return rows_; }
  const std::vector<Member>& members() const { return members_; }
  bool has(RowKey key) const;
  // The same for the same texts, in any order and with any grades.
  uint64_t fingerprint() const { return fingerprint_; }
  // Every start of this is a random sample.
  std::vector<const Member*> random_order(uint64_t seed) const;

 private:
  std::vector<Member> members_;
  std::unordered_map<uint64_t, uint32_t> repeats_;
  uint64_t rows_ = 0, fingerprint_ = 0;
};

enum class Part { random, flagged, borderline };
std::string_view name_of(Part part);

struct Pick {
  uint64_t index;
  RowKey key;
  Part part;
};

// Half of `share` at random, in random order; then flagged rows, and then those nearest the pass mark.
std::vector<Pick> draw_queue(const Population& population, double share, bool all_flagged, uint64_t seed);

}  // namespace repjudge
