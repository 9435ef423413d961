#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace repjudge {

struct Folds {
  int count = 0;
  std::vector<int> of_row;

  std::vector<size_t> rows_in(int fold) const;
  std::vector<size_t> rows_outside(int fold) const;
};

// Keeps each group in one fold, and spreads each stratum evenly. Both are numbered from 0; no groups means that each
// row is its own. With fewer groups than `count` there is one fold for each.
Folds split_folds(std::span<const int> strata, std::span<const int> groups, int count, uint64_t seed);

// Ascending rows that hold each level that occurs as often as the rarest one.
std::vector<size_t> balanced_rows(std::span<const int> levels, uint64_t seed);

}  // namespace repjudge
