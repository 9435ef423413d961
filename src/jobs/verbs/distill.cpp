#include "repjudge/distill.h"

#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/hash.h"
#include "base/wording.h"
#include "engine/engine.h"
#include "jobs/cascade_grader.h"
#include "jobs/cascade_report.h"
#include "jobs/grade_columns.h"
#include "jobs/grading.h"
#include "jobs/llm_preview.h"
#include "jobs/llm_run.h"
#include "jobs/option_record.h"
#include "jobs/resuming_student.h"
#include "judge/mask.h"
#include "probe/probe_parts.h"
#include "probe/training/labelled_rows.h"
#include "repjudge/verb.h"
#include "table/example_table.h"
#include "table/text.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Json = nlohmann::ordered_json;

CascadeSettings cascade_settings(const DistillOptions& options) {
  if (!(options.agreement > 0.5 && options.agreement < 1)) {
    fail(ErrorKind::usage, "--agreement must be above 0.5 and below 1, such as 0.9 or 90%.");
  }
  if (options.budget.value_or(0) < 0) fail(ErrorKind::usage, "--budget is a number of rows, so it cannot be negative.");
  return {.agreement = options.agreement,
          .budget = options.budget ? static_cast<size_t>(*options.budget) : SIZE_MAX,
          .seed = static_cast<uint64_t>(options.judging.seed)};
}

void refuse_useless_budget(const CascadePlan& plan) {
  const size_t labels = plan.free.size() + plan.most_paid();
  if (labels >= fewest_labels || labels == plan.rows()) return;
  fail(ErrorKind::usage,
       "--budget {} is too small: a probe needs at least {} labels, and certifying it {} more. A few hundred rows make "
       "a useful one.",
       plan.settings.budget, fewest_labels, fewest_rows_to_certify(plan.settings.agreement));
}

std::string probe_path_of(const DistillOptions& options) {
  if (!options.save_probe.empty()) {
    if (fs::path(options.save_probe).extension() == ".probe") return options.save_probe;
    fail(ErrorKind::usage, "--save-probe names the probe to write, so end {} with .probe.", options.save_probe);
  }
  if (!options.output.path.empty() && options.output.path != "-") return options.output.path + ".probe";
  // The user named no file, so none of theirs is replaced.
  std::string path = "distilled.probe";
  for (int number = 2; fs::exists(path); ++number) path = fmt::format("distilled-{}.probe", number);
  return path;
}

// Everything that decides which rows are judged.
std::string identity_of(const DistillOptions& options, const ScorePlan& plan, const DistinctExamples& rows) {
  return fingerprint_of({rows.fingerprint(), plan.settings().fingerprint(plan.rubric()), options.backbone,
                         Engine::arithmetic(options.compute),
                         fmt::format("{} {} {} {}", options.budget.value_or(-1), options.agreement,
                                     options.no_reference, options.no_guard)});
}

class Distillation {
 public:
  Distillation(const DistillOptions& options, const JudgeSetup& setup, TableReader& table, const ExampleReader& reader,
               Observer& observer)
      : options_(options),
        setup_(setup),
        table_(table),
        reader_(reader),
        observer_(observer),
        rows_(table, reader, observer),
        run_(options.llm, {.verb = "distill",
                           .options = record_of(options),
                           .rubric = to_toml(rubric()),
                           .typical = setup.typical_request(reader.has_reference()),
                           .identity = identity_of(options, setup.plan(), rows_),
                           .reuse = options.output.fresh ? Reuse::none : Reuse::all}),
        teacher_(rows_, setup.plan(), run_.session(), reader.has_reference(), observer) {}

  Summary run(const CascadeSettings& settings) {
    const CascadePlan plan = plan_cascade(free_rows(), settings);
    refuse_useless_budget(plan);
    if (!options_.llm.dry_run && !options_.llm.pilot) return run_.finish(grade_all(plan));

    Summary summary = options_.llm.dry_run ? first_prompt() : pilot(plan);
    add_forecast(summary, plan);
    return run_.finish(summary);
  }

 private:
  const Rubric& rubric() const { return setup_.plan().rubric(); }

  std::vector<bool> free_rows() {
    const std::vector<Decision> decisions = ReviewStore(run_.log().path(), setup_.standard()).decisions();
    StartingPoint start(run_.log(), decisions.empty() ? 0 : decisions.back().id);
    teacher_.take_corrections(decisions, start);
    return teacher_.free_rows(start);
  }

  void add_forecast(Summary& summary, const CascadePlan& plan) const {
    add_expected_cost(summary, plan, teacher_);
    if (const size_t rows = rows_lacking_reference(rows_.all(), plan.unlabelled(), !options_.no_reference)) {
      summary.lines.push_back(
          fmt::format("The probe cannot grade {} with no reference: only the LLM can, within the budget. For a probe "
                      "that needs no references, add --no-reference.",
                      counted(rows, "row")));
    }
  }

  Summary first_prompt() {
    std::vector<Example> shown;
    for (size_t row = 0; row < std::min(rows_.all().size(), setup_.plan().settings().batch); ++row) {
      shown.push_back(anonymous(rows_.all()[row]));
    }
    return dry_run(setup_.plan().first_sample(shown), "Tokens are guessed from the text's length.", observer_);
  }

  Summary pilot(const CascadePlan& plan) {
    constexpr size_t pilot_rows = 20;
    const auto rows = std::span(plan.sample).first(std::min(plan.sample.size(), pilot_rows));
    const auto labels = teacher_.ask(rows, Route::sample);
    const size_t graded = std::ranges::count_if(labels, [](const auto& label) { return label.has_value(); });
    return {graded < rows.size() ? Outcome::some_unscored : Outcome::done,
            {fmt::format("This was a pilot, and wrote nothing. The LLM graded {} of {} from the certification sample.",
                         graded, counted(rows.size(), "row"))}};
  }

  StudentSettings student_settings() const {
    return {.rubric = rubric(),
            .training = {.backbone = options_.backbone,
                         .guard = !options_.no_guard,
                         .fresh = options_.output.fresh,
                         .seed = static_cast<uint64_t>(options_.judging.seed),
                         .compute = options_.compute},
            .use_references = !options_.no_reference,
            .data = with_bad_bytes_spelled(fs::path(table_.name()).filename().string()),
            .labelled_by = fmt::format("{}{}", fmt::join(options_.llm.models, ", "),
                                       teacher_.teaches_corrections() ? ", with people's corrections" : "")};
  }

  Summary grade_all(const CascadePlan& plan) {
    // Whatever can be wrong with the files to write, or with the backbone's name, is found before anything is paid for.
    const std::string probe_path = probe_path_of(options_);
    refuse_if_input(probe_path, table_);
    AtomicFile probe_file(probe_path);
    ResumingStudent student(rows_.all(), student_settings(), probe_path, observer_);
    CascadeResult result;
    CascadeGrader grader(rows_, teacher_, student, result,
                         fmt::format("{} {}", run_.log().path().string(), run_.log().id()));
    Observer silent;
    create_table(options_.output, table_, GradeColumns(grader).columns(), silent);

    Summary expected;
    add_forecast(expected, plan);
    observer_.notice(fmt::to_string(fmt::join(expected.lines, "\n")));
    try {
      result = run_cascade(plan, teacher_, student);
    } catch (const Error&) {
      observer_.notice(fmt::format("The replies so far are saved. Run the same command{} to carry on.",
                                   options_.output.fresh ? " without --fresh" : ""));
      throw;
    }
    if (student.probe()) probe_file.file().write(probe_bytes(*student.probe()));
    Summary summary = write_rows(grader);
    if (student.probe()) probe_file.commit();
    student.discard_journal();

    if (rows_.copies() > 0) {
      summary.lines.push_back(fmt::format("Copies of another row, which take its grade and are not counted below: {}.",
                                          with_commas(rows_.copies())));
    }
    add_cascade_outcome(summary, plan, result, teacher_);
    setup_.report_examples(summary);
    if (student.probe()) {
      summary.lines.push_back(
          fmt::format("Wrote the probe, trained on {}, to {}.", counted(result.lessons, "row"), probe_path));
    }
    add_to_json(summary, "copies", rows_.copies());
    add_to_json(summary, "expected", Json::parse(expected.json).at("expected"));
    add_to_json(summary, "probe", student.probe() ? Json(probe_path) : Json());
    return summary;
  }

  Summary write_rows(Grader& grader) {
    std::map<GradedBy, uint64_t> rows_by;
    GradingReport report = run_grading("Writing", table_, reader_, grader, options_.columns, options_.output, observer_,
                                       [&](const RowBatch&, size_t, const Example&, const Grade& grade) {
                                         rows_by[grade.graded_by] += grade.error.empty();
                                       });
    // The loop timed only the writing.
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    Summary& summary = report.summary;
    summary.lines.front() = fmt::format("Scored {} of {} in {}: {} by the probe, {} by the LLM and {} by people.",
                                        with_commas(report.scored), counted(report.job.rows, "row"),
                                        duration_text(seconds), with_commas(rows_by[GradedBy::probe]),
                                        with_commas(rows_by[GradedBy::llm]), with_commas(rows_by[GradedBy::person]));
    add_to_json(summary, "seconds", seconds);
    add_to_json(summary, "rows_per_second", report.job.rows / seconds);
    add_to_json(
        summary, "graded_by",
        {{"probe", rows_by[GradedBy::probe]}, {"llm", rows_by[GradedBy::llm]}, {"person", rows_by[GradedBy::person]}});
    return summary;
  }

  const Clock::time_point start_ = Clock::now();
  const DistillOptions& options_;
  const JudgeSetup& setup_;
  TableReader& table_;
  const ExampleReader& reader_;
  Observer& observer_;
  DistinctExamples rows_;
  LlmRun run_;
  LlmTeacher teacher_;
};

}  // namespace

void DistillOptions::declare(OptionList& options) {
  options.insert(
      options.end(),
      {{"budget", &budget, "The most rows that the LLM may be paid for (default: all that are not certified)", "ROWS"},
       {"agreement", &agreement, "How often the probe's pass or fail must be the LLM's, on the rows it grades", "X"},
       {"save-probe", &save_probe, "Where to write the probe (default: the output's name and .probe)", "FILE"},
       {"backbone", &backbone, "A Hugging Face model, or its folder", "NAME"},
       {"no-reference", &no_reference, "Show reference answers to the LLM only, so that the probe needs none"},
       {"no-guard", &no_guard,
        "Do not teach the probe to mark down filler, padding, loops, echoes, off-topic answers and pleas for a "
        "grade"}});
  llm.declare(options);
  judging.declare(options);
  scoring.declare(options);
  output.declare(options);
  input.declare(options);
  columns.declare(options);
  compute.declare(options);
  std::erase_if(options, [](const Option& option) { return option.name == "turns"; });
  std::ranges::find(options, "seed", &Option::name)->help = "Decides the samples, and the orders in the prompts";
}

Summary distill(const DistillOptions& options, Observer& observer) {
  const CascadeSettings settings = cascade_settings(options);
  const JudgeSetup setup(options.llm, options.judging, options.scoring, observer);
  const auto table = open_example_table(options.input, options.columns, Passes::several);
  const ExampleReader reader(*table, options.columns, RowShape::response);
  require_references(setup.plan().rubric(), reader);
  return Distillation(options, setup, *table, reader, observer).run(settings);
}

Verb distill_verb() {
  return make_verb("distill", "Judge a sample, train and certify a probe, and grade every row", distill);
}

}  // namespace repjudge
