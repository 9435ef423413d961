#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "probe/training/feature_cache.h"
#include "probe/training/training.h"

namespace repjudge {

// Has the backbone read each row once. Rows that are needed again stay in the feature cache, under the plan that
// training uses, and any other row is read when it is asked for.
class PoolReader {
 public:
  // Opens the backbone's files, so that a wrong name is found before anything is paid for.
  PoolReader(const TrainingSettings& settings, PromptParts parts, Observer& observer);

  const Checkpoint& checkpoint() const { return backbone_.checkpoint(); }
  const ReadingPlan& plan() const { return plan_; }

  void keep(std::span<const Example* const> examples);
  // Some neighbouring layers of a kept row. Threads may call it at once.
  Reading kept(const Example& example, std::span<const int> layers) const;
  std::vector<RowReading> read(std::span<const Example* const> examples, const ReadingPlan& plan);

 private:
  bool may_be_cut(const Example& example);

  Backbone backbone_;
  ReadingPlan plan_;
  bool fresh_;
  Observer& observer_;
  std::optional<CachedReadings> cache_;
  std::unordered_map<uint64_t, size_t> places_;  // In the cache, by Example::row.
};

}  // namespace repjudge
