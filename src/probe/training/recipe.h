#pragma once

#include <array>
#include <string>
#include <vector>

#include "probe/probe_parts.h"
#include "probe/training/held_out.h"

namespace repjudge {

// The shares of the training questions at which the learning curve is measured. The last two decide whether more
// labels would help.
inline constexpr std::array learning_shares = {0.125, 0.25, 0.5, 1.0};

// What a recipe works with.
struct Workshop {
  const LabelledRows& rows;
  const TrainingSettings& settings;
  Backbone& backbone;
  Workers workers;  // Its observer is set.
};

struct FittedRecipe {
  Probe probe;  // Its prompts, read-outs, score maps and novelty.
  HeldOut held_out;
  std::string layer_measure;
  std::vector<Curve> by_layer;
  std::vector<Matrix> learning;  // Out-of-fold raw values, [row][aspect], for each of the learning shares.
  uint64_t features_computed = 0, features_cached = 0;
  std::vector<std::string> findings;
};

// The layers that the fast recipe chooses among, ascending.
std::vector<int> fast_recipe_layers(const ModelConfig& config);
FittedRecipe fit_fast_recipe(const Workshop& workshop);

// Refuses labels that down-sampling would leave too few of.
void check_paper_labels(const LabelledRows& rows);
FittedRecipe fit_paper_recipe(const Workshop& workshop);

}  // namespace repjudge
