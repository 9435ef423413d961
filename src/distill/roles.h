#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learn/matrix.h"

// The two sides of a cascade. Both know rows only by number, from 0.
namespace repjudge {

// How a row came by its grade. The first four are the teacher's.
enum class Route { free, sample, training, routed, certified, uncertified };

struct Label {
  bool passed = false;
  double total = 0;             // From 0 to 1.
  std::vector<double> aspects;  // On their own scales, NaN where missing. Empty if the label is not fit to learn from.
};

// The dear judge.
class Teacher {
 public:
  virtual ~Teacher() = default;

  // One for each row, empty where the teacher gave no verdict. No row is asked about twice.
  virtual std::vector<std::optional<Label>> ask(std::span<const size_t> rows, Route purpose) = 0;
};

struct Lesson {
  size_t row;
  Label label;
};

struct Opinion {
  bool passed = false;
  double confidence = 0;  // The chance that the teacher would say the same. Only its order matters to the guarantee.
};

// The cheap judge.
class Student {
 public:
  virtual ~Student() = default;

  virtual bool can_learn_from(size_t /*row*/) const { return true; }
  // Called once, before all that follows. Until freeze(), no other rows are named.
  virtual void prepare(std::span<const size_t> /*rows*/) {}
  // A point for each row, near to those of rows that are alike.
  virtual Matrix places(std::span<const size_t> rows) = 0;
  // Each row's chance of passing, by a quick fit that is not kept.
  virtual std::vector<double> rehearse(std::span<const Lesson> lessons, std::span<const size_t> rows) = 0;
  // Fits for good, or says why the lessons do not allow it.
  virtual std::optional<std::string> freeze(std::span<const Lesson> lessons) = 0;
  // Called once, after freeze(). Empty for a row that the student cannot grade.
  virtual std::vector<std::optional<Opinion>> opinions(std::span<const size_t> rows) = 0;
};

}  // namespace repjudge
