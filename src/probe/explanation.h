#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grade/grade.h"
#include "probe/backbone.h"

namespace repjudge {

struct Probe;

// score = bias + the sum of the shares + remainder
struct AspectExplanation {
  std::string aspect;
  double score = 0;
  double bias = 0;             // The score of an average training row.
  std::vector<double> shares;  // One for each sentence.
  double remainder = 0;        // What belongs to no sentence: the text's measures and the guard.
};

struct Explanation {
  std::vector<std::string> sentences;
  std::vector<AspectExplanation> aspects;
};

// For a linear probe. `row` was read with Spans::sentences, and gave these raw values and this grade. It is null for an
// empty response.
Explanation explain(const Probe& probe, std::string_view response, const RowReading* row, std::span<const double> raws,
                    const Grade& grade);

std::string explanation_json(const Explanation& explanation);
Explanation parse_explanation(std::string_view json);

}  // namespace repjudge
