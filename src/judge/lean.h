#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "stats/estimate.h"

namespace repjudge {

// Measures how much each judge of a panel favours answers from its own family of models. A judge that is kind to
// everybody has no lean, and neither has one whose family writes well: the lean is how far it stands above its peers
// on its family's answers, less how far it does on the others.
class LeanMeter {
 public:
  struct Lean {
    size_t own_rows = 0;
    std::optional<Estimate> points;  // Empty without two rows of each kind that a peer graded too.
  };

  explicit LeanMeter(std::vector<std::string> judge_families);

  void add(const std::string& author, std::span<const std::optional<double>> totals);
  Lean of(size_t judge) const;

 private:
  struct Moments {
    double count = 0, sum = 0, squares = 0;

    double mean() const { return sum / count; }
    double variance_of_mean() const;
  };
  struct Gaps {
    size_t own_rows = 0;
    Moments own, other;
  };

  std::optional<double> peers_total(size_t judge, const std::string& author_family,
                                    std::span<const std::optional<double>> totals) const;

  std::vector<std::string> families_;
  std::vector<Gaps> gaps_;
  std::unordered_map<std::string, std::string> family_by_author_;
};

}  // namespace repjudge
