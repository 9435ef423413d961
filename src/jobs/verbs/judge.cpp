#include "repjudge/judge.h"

#include <algorithm>

#include "base/fail.h"
#include "base/wording.h"
#include "jobs/grading.h"
#include "jobs/judge_tally.h"
#include "jobs/llm_preview.h"
#include "jobs/llm_run.h"
#include "jobs/option_record.h"
#include "judge/llm_grader.h"
#include "judge/mask.h"
#include "judge/prompt.h"
#include "repjudge/verb.h"

namespace repjudge {
namespace {

JudgeSettings settings_of(const JudgeOptions& options) {
  if (options.batch < 1 || options.batch > 50) fail(ErrorKind::usage, "--batch must be from 1 to 50.");
  JudgeSettings settings = judge_settings(options.judging);
  settings.per_aspect = options.per_aspect;
  settings.batch = options.batch;
  return settings;
}

std::vector<ChatRequest> first_sample(const ScorePlan& plan, std::span<const Example> shown) {
  std::vector<ChatRequest> requests;
  for (const ScoreCall& call : plan.calls_for(shown)) {
    if (call.sample == 0) requests.push_back(plan.request(call, 0));
  }
  return requests;
}

Summary print_prompts(const ScorePlan& plan, std::vector<Example> rows, Observer& observer) {
  std::ranges::transform(rows, rows.begin(), anonymous);
  const std::string calls =
      fmt::format("Each judge would get {} for each {}.", counted(plan.calls_for(rows).size(), "call"),
                  rows.size() == 1 ? "row" : counted(rows.size(), "row"));
  return dry_run(first_sample(plan, rows), calls, observer);
}

}  // namespace

void JudgeOptions::declare(OptionList& options) {
  llm.declare(options);
  judging.declare(options);
  options.insert(options.end(), {{"per-aspect", &per_aspect, "Ask about each aspect in a prompt of its own"},
                                 {"batch", &batch, "Grade this many rows in one prompt", "N"}});
  output.declare(options);
  input.declare(options);
  columns.declare(options);
}

Summary judge(const JudgeOptions& options, Observer& observer) {
  const ScorePlan plan(load_rubric(options.judging.rubric), settings_of(options));
  const auto table = open_table(rows_to_run(options.input, options.llm));
  const ExampleReader examples(*table, options.columns, RowShape::response);
  require_references(plan.rubric(), examples);
  if (options.llm.dry_run) return print_prompts(plan, first_examples(*table, examples, options.batch), observer);

  const Example blank{.reference = examples.has_reference() ? std::optional("") : std::nullopt};
  const ChatRequest typical = first_sample(plan, std::vector(options.batch, blank)).front();
  LlmRun run(options.llm, {.verb = "judge",
                           .options = record_of(options),
                           .rubric = to_toml(plan.rubric()),
                           .typical = typical,
                           .reuse = options.output.fresh ? Reuse::none : Reuse::all});
  LlmGrader grader(plan, run.session(), examples.has_reference());
  JudgeTally tally(grader, run.session().endpoints(), plan.settings(), options.llm.pilot);
  Summary summary =
      run_grading("Judging", *table, examples, grader, options.columns, options.output, observer, [&](auto&&... row) {
        tally.add(row...);
      }).summary;
  tally.report(summary);
  if (options.llm.pilot) {
    const size_t instruction_bytes = prompt_text(typical).size() / options.batch;
    add_forecast(summary, run.session(), {options.input, options.columns, RowShape::response, instruction_bytes},
                 observer);
  }
  return run.finish(summary);
}

Verb judge_verb() { return make_verb("judge", "Grade rows with one or more LLMs", judge); }

}  // namespace repjudge
