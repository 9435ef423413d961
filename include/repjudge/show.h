#pragma once

#include "repjudge/observer.h"
#include "repjudge/option.h"
#include "repjudge/summary.h"

namespace repjudge {

struct ShowOptions {
  std::vector<std::string> what;
  bool rubric = false;
  bool calls = false;
  int64_t limit = 20;
  std::string archive;

  void declare(OptionList& options);
};

// Prints a probe's card, a rubric as TOML, or archived runs.
Summary show(const ShowOptions& options, Observer& observer);

}  // namespace repjudge
