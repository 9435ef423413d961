#include "judge/lean.h"

#include <algorithm>
#include <cmath>

#include "judge/model_names.h"
#include "stats/intervals.h"

namespace repjudge {

double LeanMeter::Moments::variance_of_mean() const {
  return std::max(0.0, squares - sum * mean()) / (count - 1) / count;
}

LeanMeter::LeanMeter(std::vector<std::string> judge_families)
    : families_(std::move(judge_families)), gaps_(families_.size()) {}

// Peers from the author's family have a lean of their own, so they serve only when there are no others.
std::optional<double> LeanMeter::peers_total(size_t judge, const std::string& author_family,
                                             std::span<const std::optional<double>> totals) const {
  Moments neutral, related;
  for (size_t peer = 0; peer < totals.size(); ++peer) {
    if (!totals[peer] || families_[peer] == families_[judge]) continue;
    Moments& peers = families_[peer] == author_family ? related : neutral;
    peers.count += 1;
    peers.sum += *totals[peer];
  }
  const Moments& best = neutral.count > 0 ? neutral : related;
  return best.count > 0 ? std::optional(best.mean()) : std::nullopt;
}

void LeanMeter::add(const std::string& author, std::span<const std::optional<double>> totals) {
  if (author.empty()) return;
  auto [known, is_new] = family_by_author_.try_emplace(author);
  if (is_new) known->second = family_of(author);
  for (size_t judge = 0; judge < families_.size(); ++judge) {
    const bool own = families_[judge] == known->second;
    gaps_[judge].own_rows += own ? 1 : 0;
    const auto peers = peers_total(judge, known->second, totals);
    if (!totals[judge] || !peers) continue;
    const double gap = *totals[judge] - *peers;
    Moments& moments = own ? gaps_[judge].own : gaps_[judge].other;
    moments = {moments.count + 1, moments.sum + gap, moments.squares + gap * gap};
  }
}

LeanMeter::Lean LeanMeter::of(size_t judge) const {
  const auto& [own_rows, own, other] = gaps_.at(judge);
  if (own.count < 2 || other.count < 2) return {own_rows};
  const double points = own.mean() - other.mean();
  const double margin = student_quantile(0.975, std::min(own.count, other.count) - 1) *
                        std::sqrt(own.variance_of_mean() + other.variance_of_mean());
  return {own_rows, Estimate{points, points - margin, points + margin}};
}

}  // namespace repjudge
