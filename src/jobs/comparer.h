#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "grade/grader.h"
#include "judge/pair_judge.h"
#include "table/optional_value.h"

namespace repjudge {

struct Comparison {
  std::optional<Preference> winner;
  Values details;  // One for each of the comparer's detail_columns().
  std::vector<std::string> flags;
  std::string error;
  bool worth_retrying = false;
};

// Decides pairs: a panel of LLMs, or a grader that scores each side.
class Comparer {
 public:
  virtual ~Comparer() = default;

  // "llm" or "probe".
  virtual std::string graded_by() const = 0;
  virtual std::vector<Column> detail_columns() const = 0;
  virtual std::string fingerprint() const = 0;
  virtual Pace pace() const = 0;
  // Every pair has a rival and no problem.
  virtual std::vector<Comparison> compare(std::span<const Example> pairs, Observer& observer) = 0;
};

std::unique_ptr<Comparer> make_llm_comparer(const PairPlan& plan, Session& session);
std::unique_ptr<Comparer> make_probe_comparer(std::unique_ptr<Grader> probe);

// What the details of an LLM's comparison say.
struct LlmDetails {
  std::string reason, quote;
  std::vector<std::optional<Preference>> when_a_first, when_b_first;  // By judge; empty if none was asked.
};
LlmDetails read_llm_details(std::span<const Value> details);

}  // namespace repjudge
