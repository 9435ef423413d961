#pragma once

#include <optional>
#include <string>

#include "repjudge/common_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct FilterOptions {
  InputOptions input;
  OutputOptions output;
  std::string top;  // "20%" or "0.2" is a share; "100" is a number of rows.
  std::optional<double> min;
  std::optional<double> precision;
  std::string label;
  std::optional<double> label_pass;
  std::string score;
  std::string rank = "score";
  std::string rubric;
  std::string by;
  std::string prefix;
  std::string response;
  std::string rejected, unscored;

  void declare(OptionList& options);
};

// Keeps the best of already scored rows, in their order.
Summary filter(const FilterOptions& options, Observer& observer);

}  // namespace repjudge
