#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "repjudge/option.h"

namespace repjudge {

// Which LLMs are asked, and how they are reached.
struct LlmOptions {
  std::vector<std::string> models;
  std::string base_url;
  std::string key_variable;
  std::string endpoints;
  std::optional<int64_t> concurrency;
  int64_t retries = 5;
  double timeout = 600;
  std::optional<double> input_price, output_price;
  std::string archive;
  bool pilot = false;
  bool dry_run = false;

  void declare(OptionList& options);
};

// What judges are asked.
struct JudgingOptions {
  std::string rubric = "general";
  int64_t samples = 5;
  double temperature = 0;
  std::optional<int64_t> max_tokens;
  int64_t seed = 0;

  void declare(OptionList& options);
};

// How rows are put to judges for scores.
struct ScoringOptions {
  bool per_aspect = false;
  int64_t batch = 1;
  std::string examples;  // A file, "none", or empty for the corrections in the archive.

  void declare(OptionList& options);
};

}  // namespace repjudge
