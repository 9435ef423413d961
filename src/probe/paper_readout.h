#pragma once

#include <vector>

#include "learn/layer_pipeline.h"
#include "probe/backbone.h"
#include "probe/score_map.h"

namespace repjudge {

ReadingPlan paper_plan(Prompt prompt, std::vector<int> layers);
// A view of a reading that was made by such a plan.
LayerStates layer_states(const Reading& reading, const std::vector<int>& layers);

// A classifier's probability of passing, as the value that a ScoreMap takes.
double log_odds(double probability);

// The paper's read-out of one aspect: a classifier for pass or fail, which gives the score, and one for the level.
struct PaperReadout {
  LayerPipeline passing;
  LayerPipeline grading;
  std::vector<int> levels;  // What each of `grading`'s classes stands for.

  // Those that either classifier reads, ascending.
  std::vector<int> layers() const;
  AspectGrade grade(const LayerStates& states, const ScoreMap& map, const Scale& scale) const;
};

}  // namespace repjudge
