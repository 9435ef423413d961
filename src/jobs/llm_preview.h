#pragma once

#include <functional>
#include <span>
#include <vector>

#include "jobs/example_reader.h"
#include "llm/session.h"
#include "repjudge/llm_options.h"
#include "repjudge/summary.h"

// Two ways to look at an LLM run before paying for it: --dry-run and --pilot.
namespace repjudge {

// The first `count` examples that `usable` accepts, after it has had the chance to complete them.
std::vector<Example> first_examples(TableReader& table, const ExampleReader& examples, size_t count,
                                    const std::function<bool(Example&)>& usable = {});

// `plan` says how many calls the run would make.
Summary dry_run(std::span<const ChatRequest> requests, const std::string& plan, Observer& observer);

// With --pilot, only the first rows.
InputOptions rows_to_run(InputOptions input, const LlmOptions& options);

// The run that a pilot stands for.
struct FullRun {
  const InputOptions& input;
  const ColumnOptions& columns;
  RowShape shape;
  size_t instruction_bytes;  // What a prompt has for each row beside the row's own text.
};

// Reads the whole input, and adds its expected time and cost to a pilot's summary.
void add_forecast(Summary& summary, const Session& pilot, const FullRun& full, Observer& observer);

}  // namespace repjudge
