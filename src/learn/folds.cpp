#include "learn/folds.h"

#include <algorithm>

#include "base/random.h"
#include "stats/numbering.h"

namespace repjudge {
namespace {

std::vector<std::vector<size_t>> rows_by_number(std::span<const int> numbers) {
  std::vector<std::vector<size_t>> rows(number_count(numbers));
  for (size_t row = 0; row < numbers.size(); ++row) rows[numbers[row]].push_back(row);
  return rows;
}

template <class Wanted>
std::vector<size_t> rows_where(const Folds& folds, const Wanted& wanted) {
  std::vector<size_t> rows;
  for (size_t row = 0; row < folds.of_row.size(); ++row) {
    if (wanted(folds.of_row[row])) rows.push_back(row);
  }
  return rows;
}

}  // namespace

std::vector<size_t> Folds::rows_in(int fold) const {
  return rows_where(*this, [fold](int own) { return own == fold; });
}

std::vector<size_t> Folds::rows_outside(int fold) const {
  return rows_where(*this, [fold](int own) { return own != fold; });
}

Folds split_folds(std::span<const int> strata, std::span<const int> groups, int count, uint64_t seed) {
  std::vector<std::vector<size_t>> members = rows_by_number(renumbered(groups, strata.size()));
  Random(seed).shuffle(members);
  std::ranges::stable_sort(members, std::greater(), &std::vector<size_t>::size);

  std::vector<double> totals(number_count(strata));
  for (const int stratum : strata) ++totals[stratum];
  Folds folds{std::min<int>(count, members.size()), std::vector<int>(strata.size())};
  std::vector<std::vector<size_t>> held(folds.count, std::vector<size_t>(totals.size()));
  std::vector<size_t> sizes(folds.count);

  // Largest first, each group goes to the fold that has the least of its strata, or else the fewest rows.
  for (const std::vector<size_t>& rows : members) {
    std::vector<std::pair<double, size_t>> crowding(folds.count);
    for (int fold = 0; fold < folds.count; ++fold) {
      for (const size_t row : rows) crowding[fold].first += held[fold][strata[row]] / totals[strata[row]];
      crowding[fold].second = sizes[fold];
    }
    const auto fold = static_cast<int>(std::ranges::min_element(crowding) - crowding.begin());
    for (const size_t row : rows) {
      folds.of_row[row] = fold;
      ++held[fold][strata[row]];
    }
    sizes[fold] += rows.size();
  }
  return folds;
}

std::vector<size_t> balanced_rows(std::span<const int> levels, uint64_t seed) {
  std::vector<std::vector<size_t>> members = rows_by_number(renumbered(levels, levels.size()));
  size_t rarest = levels.size();
  for (const std::vector<size_t>& rows : members) rarest = std::min(rarest, rows.size());
  Random random(seed);
  std::vector<size_t> kept;
  for (std::vector<size_t>& rows : members) {
    random.shuffle(rows);
    std::copy_n(rows.begin(), rarest, std::back_inserter(kept));
  }
  std::ranges::sort(kept);
  return kept;
}

}  // namespace repjudge
