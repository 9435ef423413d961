#include "probe/training/fast_features.h"

#include <algorithm>
#include <set>

namespace repjudge {
namespace {

size_t first_layer(size_t depth) { return depth == 0 ? 0 : depth - 1; }

std::vector<const Example*> examples_of(const std::vector<SyntheticAnswer>& answers) {
  std::vector<const Example*> examples;
  examples.reserve(answers.size());
  for (const SyntheticAnswer& answer : answers) examples.push_back(&answer.example);
  return examples;
}

}  // namespace

// Every eighth of the way up, to three quarters. The layers above that turn to predicting the next token.
std::vector<int> fast_recipe_layers(const ModelConfig& config) {
  std::set<int> layers;
  for (int eighths = 1; eighths <= 6; ++eighths) layers.insert(std::max(1, (config.layers * eighths + 4) / 8));
  return {layers.begin(), layers.end()};
}

FastFeatures::FastFeatures(const Workshop& workshop)
    : workshop_(workshop),
      plan_(
          linear_plan(plain_prompt(workshop.rows.parts), fast_recipe_layers(workshop.backbone.checkpoint().config()))),
      synthetic_(workshop.settings.guard ? synthetic_answers(workshop.rows) : std::vector<SyntheticAnswer>()),
      real_(workshop.backbone, plan_, workshop.rows.examples, workshop.settings.fresh, "Reading rows",
            *workshop.workers.observer),
      made_(workshop.backbone, plan_, examples_of(synthetic_), workshop.settings.fresh, "Reading degenerate answers",
            *workshop.workers.observer) {}

std::vector<int> FastFeatures::layers_at(size_t depth) const {
  return {layers().begin() + first_layer(depth), layers().begin() + depth + 1};
}

Matrix FastFeatures::at_depth(size_t depth, bool with_synthetic) const {
  const LabelledRows& rows = workshop_.rows;
  const size_t layer_count = layers_at(depth).size();
  Matrix features(rows.size() + (with_synthetic ? synthetic_.size() : 0),
                  linear_feature_count(layer_count, workshop_.backbone.checkpoint().config().hidden));
  workshop_.workers.for_each(features.rows, [&](size_t row) {
    const bool real = row < rows.size();
    const Reading reading = real ? real_.at(row) : made_.at(row - rows.size());
    const TextMeasures measures =
        real ? rows.measures[row] : measure_text(synthetic_[row - rows.size()].example, rows.parts.reference);
    std::ranges::copy(linear_features(reading, first_layer(depth), layer_count, measures), features.row(row).begin());
  });
  return features;
}

std::unique_ptr<Design> FastFeatures::design_of(Matrix features) const {
  return linear_design(std::move(features), workshop_.workers);
}

std::unique_ptr<Design> linear_design(Matrix features, Workers workers) {
  // Each measure weighs as much as a fiftieth of all the states.
  std::vector<float> emphasis(features.columns, 1);
  std::fill_n(emphasis.rbegin(), TextMeasures::count, std::sqrt(features.columns / 50.0F));
  return dense_design(std::move(features), RowKind::item, emphasis, workers);
}

Matrix FastFeatures::view_of(size_t layer, const View& view, std::span<const size_t> rows) const {
  Matrix features(rows.size(), workshop_.backbone.checkpoint().config().hidden);
  workshop_.workers.for_each(rows.size(), [&](size_t i) {
    const Reading reading = real_.at(rows[i]);
    std::ranges::copy(reading.at(layer, view.span, view.pooling), features.row(i).begin());
  });
  return features;
}

}  // namespace repjudge
