#pragma once

#include <memory>
#include <span>
#include <vector>

#include "probe/training/feature_cache.h"
#include "probe/training/recipe.h"
#include "probe/training/synthetic_answers.h"

namespace repjudge {

// Makes rows of linear_features() ready for fitting.
std::unique_ptr<Design> linear_design(Matrix features, Workers workers);

// What the fast recipe fits to. States stay on disk, and only one depth's are in memory at a time. A depth is a
// position in layers(), and reads that layer and the one before it in the list.
class FastFeatures {
 public:
  explicit FastFeatures(const Workshop& workshop);

  const ReadingPlan& plan() const { return plan_; }
  const std::vector<int>& layers() const { return plan_.request.layers; }
  std::vector<int> layers_at(size_t depth) const;
  const std::vector<SyntheticAnswer>& synthetic() const { return synthetic_; }
  size_t rows_cached() const { return real_.found(); }

  // The features of LinearReadout for each labelled row, then perhaps for each synthetic answer.
  Matrix at_depth(size_t depth, bool with_synthetic = false) const;
  std::unique_ptr<Design> design_of(Matrix features) const;
  // One view of one layer, for some labelled rows.
  Matrix view_of(size_t layer, const View& view, std::span<const size_t> rows) const;

 private:
  const Workshop& workshop_;
  ReadingPlan plan_;
  std::vector<SyntheticAnswer> synthetic_;
  CachedReadings real_, made_;
};

}  // namespace repjudge
