#pragma once

#include <string>

#include "repjudge/option.h"

namespace repjudge {

// How to read the grades in a file that `score`, `judge` or `compare` wrote.
struct GradedOptions {
  std::string rubric, probe;  // With neither, the rubric is looked for.
  std::string prefix;
  std::string archive;

  void declare(OptionList& options);
};

}  // namespace repjudge
