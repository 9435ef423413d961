#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grade/example.h"
#include "judge/reply.h"
#include "stats/estimate.h"
#include "stats/numbering.h"

namespace repjudge {

// How often B beats A. Anything but a win or a loss counts half, and intervals are clustered by question.
class WinRate {
 public:
  void add(const Example& pair, const std::optional<Preference>& winner);

  size_t pairs() const { return points_.size(); }
  size_t questions() const { return question_numbers_.size(); }
  Estimate plain() const;
  // The rate that a logistic fit on the difference in length predicts for two answers of equal length. Empty when one
  // side is longer in every pair, since length and quality cannot then be told apart.
  std::optional<Estimate> controlled_for_length() const;

 private:
  Numbering<size_t> question_numbers_;
  std::vector<double> points_;
  std::vector<double> extra_characters_;
  std::vector<int> questions_;
};

// How often a judge picks the answer that it is shown first, of the times it picks one. Unbiased is one half.
class PositionBias {
 public:
  void add(const std::optional<Preference>& when_a_first, const std::optional<Preference>& when_b_first);

  size_t picks() const { return picked_first_.size(); }
  size_t first_picks() const;
  Estimate share() const;

 private:
  std::vector<double> picked_first_;
  std::vector<int> pairs_;
};

}  // namespace repjudge
