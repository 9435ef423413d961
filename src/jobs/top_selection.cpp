#include "jobs/top_selection.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "base/wording.h"

namespace repjudge {

Quota::Quota(const std::string& text) {
  double number = 0;
  const std::string_view unit = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (unit == "%") {
    share_ = number / 100;
  } else if (unit.empty() && text.find_first_not_of("0123456789") != std::string::npos) {
    share_ = number;
  } else if (unit.empty()) {
    rows_ = std::min(number, 1e18);
  }
  if (rows_ == 0 && !(share_ > 0 && share_ <= 1)) {
    fail(ErrorKind::usage, "--top cannot be \"{}\". Give a share such as 20% or 0.2, or a number of rows.", text);
  }
}

uint64_t Quota::of(uint64_t rows) const {
  if (rows_ > 0) return std::min(rows_, rows);
  // 0.07 × 100 is a little over 7 in binary.
  return std::ceil(share_ * rows * (1 - 1e-14));
}

std::string Quota::describe() const { return rows_ > 0 ? counted(rows_, "row") : fmt::format("{:g}%", share_ * 100); }

Selection select_top(const std::vector<double>& ranks, const std::vector<uint64_t>& groups, const Quota& quota) {
  if (ranks.size() > std::numeric_limits<uint32_t>::max()) {
    fail(ErrorKind::input, "--top ranks at most 4 billion rows. Use --min, or filter in parts with --shard.");
  }
  std::vector<uint32_t> rows;
  rows.reserve(ranks.size());
  for (uint32_t row = 0; row < ranks.size(); ++row) {
    if (!std::isnan(ranks[row])) rows.push_back(row);
  }
  const auto group_of = [&](uint32_t row) { return groups.empty() ? 0 : groups[row]; };
  const auto better = [&](uint32_t a, uint32_t b) { return ranks[a] != ranks[b] ? ranks[a] > ranks[b] : a < b; };
  if (!groups.empty()) std::ranges::sort(rows, {}, group_of);

  Selection selection{.chosen = std::vector<bool>(ranks.size())};
  for (auto first = rows.begin(); first != rows.end(); ++selection.groups) {
    const auto end = std::find_if(first, rows.end(), [&](uint32_t row) { return group_of(row) != group_of(*first); });
    const auto cut = first + quota.of(end - first);
    std::nth_element(first, cut - 1, end, better);
    std::for_each(first, cut, [&](uint32_t row) { selection.chosen[row] = true; });
    selection.lost_ties += std::count_if(cut, end, [&](uint32_t row) { return ranks[row] == ranks[cut[-1]]; });
    first = end;
  }
  return selection;
}

}  // namespace repjudge
