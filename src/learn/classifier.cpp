#include "learn/classifier.h"

#include <algorithm>

#include "base/fail.h"
#include "learn/estimators.h"
#include "learn/vectors.h"

namespace repjudge {
namespace {

std::string layer_prefix(const std::string& prefix, size_t index) { return fmt::format("{}dense{}.", prefix, index); }

// Dense layers with rectifiers between them, and a softmax at the end.
class Network : public Classifier {
 public:
  explicit Network(std::vector<LinearModel> layers) : layers_(std::move(layers)) {}

  std::vector<double> probabilities(std::span<const float> features) const override {
    std::vector<float> inputs(features.begin(), features.end());
    std::vector<double> outputs;
    for (const LinearModel& layer : layers_) {
      outputs.resize(layer.bias.size());
      for (size_t output = 0; output < outputs.size(); ++output) outputs[output] = layer.predict(inputs, output);
      inputs.resize(outputs.size());
      std::ranges::transform(outputs, inputs.begin(), [](double output) { return std::max<float>(output, 0); });
    }
    softmax(outputs);
    return outputs;
  }

  void save(NamedArrays& arrays, const std::string& prefix) const override {
    for (size_t index = 0; index < layers_.size(); ++index) layers_[index].save(arrays, layer_prefix(prefix, index));
  }

 private:
  std::vector<LinearModel> layers_;
};

}  // namespace

std::string_view name_of(ClassifierKind kind) {
  constexpr std::array names = {"logistic regression", "linear SVM", "random forest", "MLP"};
  return names.at(static_cast<size_t>(kind));
}

std::unique_ptr<Classifier> fit_classifier(ClassifierKind kind, const Classified& rows, uint64_t seed) {
  if (rows.features.rows == 0) fail(ErrorKind::input, "there are no labelled rows to fit a classifier to");
  require_finite(rows.features.values);
  if (kind == ClassifierKind::random_forest) return fit_forest(rows, seed);
  if (kind == ClassifierKind::mlp) return std::make_unique<Network>(fit_mlp(rows, seed));
  return std::make_unique<Network>(
      std::vector{kind == ClassifierKind::logistic ? fit_logistic(rows) : fit_linear_svm(rows)});
}

std::unique_ptr<Classifier> load_classifier(ClassifierKind kind, const NamedArrays& arrays, const std::string& prefix,
                                            size_t feature_count, size_t class_count) {
  if (kind == ClassifierKind::random_forest) return load_forest(arrays, prefix, feature_count, class_count);
  std::vector<LinearModel> layers;
  if (kind == ClassifierKind::mlp)
    layers.push_back(LinearModel::load(arrays, layer_prefix(prefix, 0), {}, feature_count));
  const size_t inputs = layers.empty() ? feature_count : layers.back().bias.size();
  layers.push_back(LinearModel::load(arrays, layer_prefix(prefix, layers.size()), class_count, inputs));
  return std::make_unique<Network>(std::move(layers));
}

}  // namespace repjudge
