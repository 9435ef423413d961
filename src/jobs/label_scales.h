#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "grade/rubric.h"
#include "repjudge/train.h"

namespace repjudge {

// One aspect's labels, and where the extremes are.
struct LabelRange {
  struct End {
    double label;
    std::string location;
  };

  std::optional<End> least, most;
  std::vector<double> labels;  // Without the missing ones.
};

// Gives each aspect its scale: by --scale and --pass, else the rubric's own, else the narrowest usual one that holds
// the labels. Refuses a label off its scale. Returns what to tell the user about scales that were guessed.
std::vector<std::string> settle_scales(Rubric& rubric, std::span<const LabelRange> ranges, const LabelOptions& options);

}  // namespace repjudge
