#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "grade/example.h"
#include "grade/grade.h"

namespace repjudge {

// What the rows of a file were graded on.
struct Standard {
  Rubric rubric;
  bool pairs = false;  // Each row has a winner, and no scores.

  // How many scores a row has.
  size_t aspects() const { return pairs ? 0 : rubric.aspects.size(); }
};

inline constexpr std::array<std::string_view, 4> winners = {"a", "b", "tie", "neither"};

// What one grader, a machine or a person, gave one row.
struct Marks {
  std::vector<std::optional<double>> scores;  // By aspect.
  std::string winner;                         // One of `winners`, or empty.

  bool any() const;
  bool complete() const;
  // 1 if B won, 0 if A did, and otherwise one half.
  double points() const { return winner == "b" ? 1 : (winner == "a" ? 0 : 0.5); }
  bool operator==(const Marks&) const = default;
};

// A person's marks outrank the machine's.
std::optional<Total> total_of(const Rubric& rubric, const Marks& machine, const Marks& human = {});
// From 0 to 1: the mean gap as a share of the scale, over what both graded. Empty if that is nothing.
std::optional<double> gap_between(const Marks& first, const Marks& second, const Standard& standard);

// A piece of a response that a grade rests on.
struct Highlight {
  enum class Kind { quoted, raises, lowers };

  Kind kind;
  std::string text;
  std::string label;
};

// One row of a scored or compared file.
struct GradedRow {
  Example example;
  Marks machine, human;
  std::optional<Total> machine_total, human_total;
  std::optional<double> lead;  // Of a pair that a probe compared: B's total minus A's.
  double unsteadiness = 0;     // The widest range among an LLM's samples, as a share of the scale.
  std::vector<std::string> flags;
  std::string graded_by, error, note;
  std::optional<double> drawn_from;  // In a review's random part: how many rows that was drawn from.

  // The evidence, which is read only for rows that are shown.
  std::string location;
  std::vector<std::string> reasons;  // By aspect; a pair has one.
  std::vector<Highlight> highlights;
};

struct Stretch {
  std::string_view text;
  std::string_view kind;  // "quoted", "raises", "lowers", or empty for plain text.
  std::string label;
};

// Cuts `text` where highlights start and end. Those that it does not hold are left out.
std::vector<Stretch> stretches_of(std::string_view text, const std::vector<Highlight>& highlights);

}  // namespace repjudge
