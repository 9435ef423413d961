#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "compute/workers.h"
#include "learn/arrays.h"

namespace repjudge {

// How unlike the training rows a row is.
class Novelty {
 public:
  // The limit is set on groups that the fit did not see, so that under 1% of new rows of the same kind pass it.
  static Novelty fit(const Matrix& features, std::span<const int> groups, uint64_t seed, Workers workers = {});

  size_t width() const { return scaling_.columns; }
  // Above 1 is unfamiliar.
  double operator()(std::span<const float> features) const;

  void save(NamedArrays& arrays, const std::string& prefix) const;
  static Novelty load(const NamedArrays& arrays, const std::string& prefix);

 private:
  Matrix scaling_;     // The columns' means, then their factors.
  Matrix directions_;  // [direction][feature], shortened by how much the training rows vary along each.
  float limit_ = 1;
};

}  // namespace repjudge
