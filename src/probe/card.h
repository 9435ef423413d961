#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "stats/estimate.h"

namespace repjudge {

// One way of grading, measured on held-out rows.
struct MethodFigures {
  std::string method;
  std::map<std::string, Estimate> figures;  // By measure: "auroc", "f1"...
};

struct AspectCard {
  std::string name;
  uint64_t labels = 0;
  double pass_rate = 0;                // Before any balancing. `_p` is calibrated at it.
  std::vector<MethodFigures> methods;  // The probe, then the baselines.
  std::string best_baseline;
  Estimate lead{};  // The probe's AUROC less that baseline's.
};

// What a probe was made from, and how well it did.
struct Card {
  std::string data, labelled_by;
  uint64_t rows = 0, questions = 0, seed = 0;
  int folds = 0;
  std::string made_by;  // The program's version and arithmetic.
  std::vector<AspectCard> aspects;
  AspectCard overall;  // Their mean.
  bool beats_baselines = false;
  std::vector<std::string> findings;  // In plain words.
};

using TextTable = std::vector<std::vector<std::string>>;

// Each has a header row: the probe by aspect, and one aspect by method.
TextTable aspect_table(const Card& card);
TextTable method_table(const AspectCard& aspect);
// "0.771 [0.742, 0.801]"
std::string estimate_text(const Estimate& estimate);

}  // namespace repjudge
