#pragma once

#include <cstdint>
#include <optional>

#include "stats/estimate.h"

namespace repjudge {

// Prediction-powered inference: the mean that better labels would have on all rows, from a prediction for every row
// and labels for a random sample of them. It holds however bad the predictions are; good ones make it narrower.
class CorrectedMean {
 public:
  // Predictions and labels lie in [lowest, highest].
  CorrectedMean(double lowest, double highest) : lowest_(lowest), highest_(highest) {}

  // `label` is set for the rows of the random sample, and only for them. A row may lack a prediction.
  void add(std::optional<double> prediction, std::optional<double> label);

  uint64_t labels() const { return static_cast<uint64_t>(labelled_); }
  // Without labels, NaN in the whole range.
  Estimate estimate() const;

 private:
  double lowest_, highest_;
  // Sums on the scale from 0 to 1, of predictions f and labels y.
  double rows_ = 0, all_f_ = 0, all_ff_ = 0;
  double labelled_ = 0, f_ = 0, ff_ = 0, y_ = 0, yy_ = 0, fy_ = 0;
};

}  // namespace repjudge
