// Logistic regression, the linear SVM and the MLP: dense layers under a loss, all fitted by L-BFGS.

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "learn/estimators.h"
#include "learn/minimize.h"
#include "learn/packed_matrix.h"
#include "learn/vectors.h"

namespace repjudge {
namespace {

constexpr size_t hidden_units = 32;

// Takes outputs as [output][row]. Returns the summed loss, and leaves its gradient in their place.
using Loss = double (*)(Matrix& outputs, std::span<const int> classes);

double binary_cross_entropy(Matrix& outputs, std::span<const int> classes) {
  double loss = 0;
  for (size_t row = 0; row < classes.size(); ++row) {
    const float sign = classes[row] == 1 ? 1 : -1, margin = sign * outputs(0, row), odds = std::exp(-std::abs(margin));
    loss += std::max(-margin, 0.0F) + std::log(1 + odds);
    outputs(0, row) = -sign * (margin > 0 ? odds : 1) / (1 + odds);
  }
  return loss;
}

double cross_entropy(Matrix& outputs, std::span<const int> classes) {
  if (outputs.rows == 1) return binary_cross_entropy(outputs, classes);
  double loss = 0;
  for (size_t row = 0; row < classes.size(); ++row) {
    float highest = outputs(0, row), sum = 0;
    for (size_t output = 1; output < outputs.rows; ++output) highest = std::max(highest, outputs(output, row));
    loss += highest - outputs(classes[row], row);
    for (size_t output = 0; output < outputs.rows; ++output) {
      outputs(output, row) = std::exp(outputs(output, row) - highest);
      sum += outputs(output, row);
    }
    loss += std::log(sum);
    for (size_t output = 0; output < outputs.rows; ++output) outputs(output, row) *= 1 / sum;
    outputs(classes[row], row) -= 1;
  }
  return loss;
}

double squared_hinge(Matrix& outputs, std::span<const int> classes) {
  double loss = 0;
  for (size_t output = 0; output < outputs.rows; ++output) {
    const int own_class = outputs.rows == 1 ? 1 : static_cast<int>(output);
    for (size_t row = 0; row < classes.size(); ++row) {
      const float sign = classes[row] == own_class ? 1 : -1,
                  shortfall = std::max(1 - sign * outputs(output, row), 0.0F);
      loss += shortfall * shortfall;
      outputs(output, row) = -2 * sign * shortfall;
    }
  }
  return loss;
}

struct Recipe {
  Loss loss;
  Stopping stopping;  // On the mean loss.
  bool hidden_layer = false;
  bool penalize_bias = false;
};

// The parameters are each layer's weights and then its bias, end to end.
class Trainer {
 public:
  Trainer(const Classified& rows, const Recipe& recipe)
      : rows_(rows), recipe_(recipe), by_row_(rows.features, {}), by_feature_(transposed(rows.features), {}) {
    const auto add_layer = [&](size_t outputs) {
      const size_t inputs = layers_.empty() ? rows.features.columns : layers_.back().bias.size();
      layers_.push_back({Matrix(outputs, inputs), std::vector<float>(outputs)});
    };
    if (recipe.hidden_layer) add_layer(hidden_units);
    add_layer(rows.class_count == 2 ? 1 : rows.class_count);
  }

  std::vector<LinearModel> fit(uint64_t seed) {
    const Objective objective = [this](std::span<const double> parameters, std::span<double> gradient) {
      return evaluate(parameters, gradient);
    };
    set(minimize(objective, start(seed), recipe_.stopping));
    if (rows_.class_count == 2) {
      LinearModel& last = layers_.back();
      last.weights.values.insert(last.weights.values.begin(), last.weights.columns, 0);
      last.weights.rows = 2;
      last.bias.insert(last.bias.begin(), 0);
    }
    return std::move(layers_);
  }

 private:
  // Glorot's, where there are hidden units to tell apart.
  std::vector<double> start(uint64_t seed) const {
    Random random(seed);
    std::vector<double> parameters;
    for (const LinearModel& layer : layers_) {
      const double bound = recipe_.hidden_layer ? std::sqrt(6.0 / (layer.weights.rows + layer.weights.columns)) : 0;
      std::generate_n(std::back_inserter(parameters), layer.weights.values.size() + layer.bias.size(),
                      [&] { return bound * (2 * random.uniform() - 1); });
    }
    return parameters;
  }

  void set(std::span<const double> parameters) {
    for (LinearModel& layer : layers_) {
      for (std::vector<float>* values : {&layer.weights.values, &layer.bias}) {
#pragma omp simd
        for (size_t index = 0; index < values->size(); ++index)
          values->data()[index] = static_cast<float>(parameters[index]);
        parameters = parameters.subspan(values->size());
      }
    }
  }

  // Takes and gives [output][row].
  static Matrix with_bias(const LinearModel& layer, Matrix outputs) {
    for (size_t output = 0; output < outputs.rows; ++output) {
      const float bias = layer.bias[output];
      float* values = outputs.row(output).data();
#pragma omp simd
      for (size_t row = 0; row < outputs.columns; ++row) values[row] += bias;
    }
    return outputs;
  }

  // Fills one layer's gradient from its outputs' slopes and their products with its inputs. Returns its penalty.
  double backward(const LinearModel& layer, const Matrix& slopes, Matrix sums, std::span<double> gradient) const {
    const double per_row = 1.0 / slopes.columns;
    add_scaled(sums.values, 1, layer.weights.values);
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (size_t index = 0; index < sums.values.size(); ++index) {
      gradient[index] = sums.values[index] * per_row;
      squares += static_cast<double>(layer.weights.values[index]) * layer.weights.values[index];
    }
    for (size_t output = 0; output < slopes.rows; ++output) {
      const double bias = recipe_.penalize_bias ? layer.bias[output] : 0;
      gradient[sums.values.size() + output] = (dot(slopes.row(output), ones_) + bias) * per_row;
      squares += bias * bias;
    }
    return squares / 2;
  }

  double evaluate(std::span<const double> parameters, std::span<double> gradient) {
    set(parameters);
    Matrix slopes = with_bias(layers_.front(), by_row_.apply(layers_.front().weights, {}));
    double loss = recipe_.hidden_layer ? through_output_layer(slopes, gradient) : recipe_.loss(slopes, rows_.classes);
    loss += backward(layers_.front(), slopes, by_feature_.apply(slopes, {}), gradient);
    return loss / rows_.features.rows;
  }

  // Acts as a Loss on the hidden units, and fills the output layer's gradient.
  double through_output_layer(Matrix& hidden, std::span<double> gradient) const {
    const LinearModel& layer = layers_.back();
    float* units = hidden.values.data();
#pragma omp simd
    for (size_t index = 0; index < hidden.values.size(); ++index) units[index] = units[index] > 0 ? units[index] : 0;
    Matrix slopes = with_bias(layer, times_transposed(layer.weights, transposed(hidden)));
    double loss = recipe_.loss(slopes, rows_.classes);
    loss += backward(layer, slopes, times_transposed(slopes, hidden),
                     gradient.last(layer.weights.values.size() + layer.bias.size()));

    Matrix passed_back(hidden.rows, hidden.columns);
    for (size_t unit = 0; unit < hidden.rows; ++unit) {
      for (size_t output = 0; output < slopes.rows; ++output) {
        add_scaled(passed_back.row(unit), layer.weights(output, unit), slopes.row(output));
      }
    }
#pragma omp simd
    for (size_t index = 0; index < hidden.values.size(); ++index) {
      const float slope = passed_back.values[index];
      units[index] = units[index] > 0 ? slope : 0;
    }
    return loss;
  }

  const Classified& rows_;
  Recipe recipe_;
  PackedMatrix by_row_, by_feature_;
  std::vector<float> ones_ = std::vector<float>(rows_.features.rows, 1);
  std::vector<LinearModel> layers_;
};

}  // namespace

LinearModel fit_logistic(const Classified& rows) {
  return Trainer(rows, {cross_entropy, {.gradient = 1e-4, .iterations = 500}}).fit(0).front();
}

LinearModel fit_linear_svm(const Classified& rows) {
  return Trainer(rows, {squared_hinge, {.gradient = 1e-4, .iterations = 500}, false, true}).fit(0).front();
}

std::vector<LinearModel> fit_mlp(const Classified& rows, uint64_t seed) {
  return Trainer(rows, {cross_entropy, {.gradient = 1e-4, .iterations = 60}, true}).fit(seed);
}

}  // namespace repjudge
