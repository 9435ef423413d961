#include "probe/paper_readout.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace repjudge {

ReadingPlan paper_plan(Prompt prompt, std::vector<int> layers) {
  return {std::move(prompt),
          Spans::whole_row,
          {std::move(layers), {Pooling::mean, Pooling::last, Pooling::min, Pooling::max}, true}};
}

LayerStates layer_states(const Reading& reading, const std::vector<int>& layers) {
  return {layers, reading.pooled, reading.entropy};
}

// Drawn in from 0 and 1, which a forest can give, and which would decide a calibration alone.
double log_odds(double probability) { return std::log((probability + 0.01) / (1.01 - probability)); }

std::vector<int> PaperReadout::layers() const {
  std::set<int> all(passing.choice.layers.begin(), passing.choice.layers.end());
  all.insert(grading.choice.layers.begin(), grading.choice.layers.end());
  return {all.begin(), all.end()};
}

AspectGrade PaperReadout::grade(const LayerStates& states, const ScoreMap& map, const Scale& scale) const {
  AspectGrade grade = map.grade(log_odds(passing.probabilities(states)[1]), scale);
  const std::vector<double> chances = grading.probabilities(states);
  grade.level = levels[std::ranges::max_element(chances) - chances.begin()];
  return grade;
}

}  // namespace repjudge
