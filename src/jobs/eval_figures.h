#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compute/workers.h"
#include "grade/rubric.h"
#include "jobs/eval_rows.h"
#include "stats/estimate.h"

namespace repjudge {

// How one column's numbers are understood. It is settled once, so that all groups are measured alike.
struct ColumnMeaning {
  enum class Kind { winners, pass_or_fail, probabilities, numbers };

  Kind kind;
  std::optional<Scale> scale;
  std::optional<double> pass;
  bool pass_given = false;
};

struct EvalPlan {
  ColumnMeaning score, label;
  bool same_levels = false;  // A rounded score can be compared with a label.
  bool within = false;

  static EvalPlan of(const EvalRows& rows, const EvalOptions& options);
};

struct Figure {
  std::string key, title;
  Estimate estimate;
};

// Every figure that the plan allows, over those of the usable rows.
std::vector<Figure> measure(const EvalRows& rows, std::span<const size_t> places, const EvalPlan& plan, uint64_t seed,
                            Workers workers);

}  // namespace repjudge
