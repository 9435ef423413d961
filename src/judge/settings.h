#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "grade/example.h"
#include "grade/rubric.h"
#include "llm/chat.h"

namespace repjudge {

// A row that a person graded, which shows a judge the standard.
struct WorkedExample {
  Example example;
  std::vector<std::optional<double>> scores;  // By the rubric's aspects.
  std::string note;
};

// How judges are asked.
struct JudgeSettings {
  size_t samples = 5;
  double temperature = 0;
  std::optional<int64_t> max_tokens;  // Empty to fit the rubric.
  uint64_t seed = 0;
  bool per_aspect = false;              // Scoring only.
  size_t batch = 1;                     // Scoring only: rows in one prompt.
  std::vector<WorkedExample> examples;  // Scoring only.

  // Makes a prompt one judge's sample.
  ChatRequest request(ChatRequest prompt, size_t judge, size_t sample) const;
  // Covers the rubric, and the release, whose prompts and parsing may differ from another's.
  std::string fingerprint(const Rubric& rubric) const;
};

}  // namespace repjudge
