#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "compute/workers.h"
#include "learn/standardizer.h"

namespace repjudge {

// How unlike the training rows a row is: its Mahalanobis distance under probabilistic PCA, over a limit.
class Novelty {
 public:
  // The limit is set on groups that the fit did not see, so that under 1% of new rows of the same kind pass it.
  static Novelty fit(const Matrix& features, std::span<const int> groups, uint64_t seed, Workers workers = {});

  size_t width() const { return standardizer_.mean.size(); }
  // Above 1 is unfamiliar.
  double operator()(std::span<const float> features) const;

  void save(NamedArrays& arrays, const std::string& prefix) const;
  static Novelty load(const NamedArrays& arrays, const std::string& prefix);

 private:
  static Novelty with_no_limit(Matrix features, Workers workers);

  Standardizer standardizer_;
  Matrix discounts_;  // [direction][feature]: the part of a row that lies along these is usual, and is not counted.
  float limit_ = 1;
};

}  // namespace repjudge
