#pragma once

#include <string>
#include <vector>

#include "repjudge/common_options.h"
#include "repjudge/defaults.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct FeaturesOptions {
  InputOptions input;
  ColumnOptions columns;
  ComputeOptions compute;
  std::string output;
  std::string backbone = default_backbone;
  std::vector<std::string> layers;  // "20", "16-24", "all"
  std::vector<std::string> pool;
  std::string text;
  bool fresh = false;

  void declare(OptionList& options);
};

// Writes each row's pooled hidden states to a safetensors file.
Summary features(const FeaturesOptions& options, Observer& observer);

}  // namespace repjudge
