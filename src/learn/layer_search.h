#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/workers.h"
#include "learn/layer_pipeline.h"

namespace repjudge {

// Weighted F1 over the folds.
struct FoldedScore {
  double mean = 0;
  double deviation = 0;
};

struct LayerRank {
  int layer;
  LayerPooling pooling;
  FoldedScore score;
};

struct LayerSearch {
  std::vector<LayerRank> ranking;  // Every layer and pooling, best first.
  LayerPipeline pipeline;          // The winner, fitted to all rows.
  FoldedScore score;               // The winner's. It was chosen for this figure, so the figure runs high.
  Matrix out_of_fold;              // [row][class]: the winner's probabilities, to calibrate on.
};

// The search of Li et al. (2026). Ranks each layer and pooling by a logistic probe, adds the best layers greedily, and
// tries each classifier with and without the attention summaries. Every transform is fitted inside the folds.
//
// Gives one result for each target. Targets share their folds, which are stratified by the first, and so share the
// principal components, which are most of the work: pass the levels and pass/fail together.
std::vector<LayerSearch> search_layers(std::span<const LayerStates> rows, std::span<const SearchTarget> targets,
                                       std::span<const int> groups, uint64_t seed, Workers workers = {});

}  // namespace repjudge
