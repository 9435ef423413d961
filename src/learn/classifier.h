#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "learn/arrays.h"

namespace repjudge {

// The values are saved in files.
enum class ClassifierKind { logistic = 0, linear_svm = 1, random_forest = 2, mlp = 3 };

inline constexpr std::array classifier_kinds = {ClassifierKind::logistic, ClassifierKind::linear_svm,
                                                ClassifierKind::random_forest, ClassifierKind::mlp};

std::string_view name_of(ClassifierKind kind);

class Classifier {
 public:
  virtual ~Classifier() = default;

  // One for each class, adding up to 1. They order rows well, but are not calibrated.
  virtual std::vector<double> probabilities(std::span<const float> features) const = 0;
  virtual void save(NamedArrays& arrays, const std::string& prefix) const = 0;
};

// Labelled rows. Classes count from 0, and some may have no row. Features should be standardised.
struct Classified {
  const Matrix& features;
  std::span<const int> classes;
  size_t class_count;
};

std::unique_ptr<Classifier> fit_classifier(ClassifierKind kind, const Classified& rows, uint64_t seed);
std::unique_ptr<Classifier> load_classifier(ClassifierKind kind, const NamedArrays& arrays, const std::string& prefix,
                                            size_t feature_count, size_t class_count);

}  // namespace repjudge
