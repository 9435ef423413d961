#pragma once

#include <string>
#include <vector>

#include "repjudge/common_options.h"
#include "repjudge/graded_options.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct ReviewOptions {
  InputOptions input;
  ColumnOptions columns;
  GradedOptions graded;
  OutputOptions output;
  double share = 0.15;
  bool flagged = false;
  int64_t seed = 0;
  int64_t port = 0;
  std::string export_sheet;
  std::vector<std::string> import_sheets;
  std::string save_examples;
  bool apply = false;

  void declare(OptionList& options);
};

// Has people check a sample of graded rows, and writes the rows with their grades. Unless a sheet, `save_examples` or
// `apply` is given, it serves a page and returns when the person finishes.
Summary review(const ReviewOptions& options, Observer& observer);

}  // namespace repjudge
