#include <algorithm>
#include <chrono>
#include <mutex>

#include "base/fail.h"
#include "jobs/grading_work.h"
#include "model/tokenizer.h"
#include "probe/probe.h"
#include "probe/probe_parts.h"
#include "repjudge/probe.h"
#include "table/json/json_rows.h"
#include "table/json/json_text.h"

namespace repjudge {
namespace {

constexpr std::chrono::milliseconds kPollInterval(20);

// What only one thread at a time may use.
struct Grading {
  Grading(const std::shared_ptr<const Probe>& probe, const ScorerOptions& options)
      : grader(make_probe_grader(probe, options.compute, {.explain = options.explain, .backbone = options.backbone})),
        work(grading_work(*grader, options.turns == "all")) {}

  std::unique_ptr<Grader> grader;
  std::unique_ptr<RowWork> work;
  std::timed_mutex mutex;
};

Scorer::Result result_of(const std::vector<Column>& columns, const Values& cells) {
  Scorer::Result result{"{", false};
  for (size_t at = 0; at < columns.size(); ++at) {
    append_json_string(result.json += at == 0 ? "" : ", ", columns[at].name);
    append_json(result.json += ": ", cells[at]);
    if (columns[at].name == "error") result.scored = std::holds_alternative<std::monostate>(cells[at]);
  }
  result.json += '}';
  return result;
}

}  // namespace

std::string probe_file(const std::string& name_or_path) { return probe_bytes(*load_probe(name_or_path)); }

struct Scorer::State {
  std::shared_ptr<const Probe> probe;
  ScorerOptions options;
  std::unique_ptr<Grading> grading = std::make_unique<Grading>(probe, options);
  std::vector<Column> columns = grading->work->columns();
  std::shared_ptr<const Tokenizer> tokenizer;
};

Scorer::Scorer(std::string_view probe, const ScorerOptions& options)
    : state_(new State{std::make_shared<Probe>(parse_probe(probe, "the probe")), options}) {
  if (options.turns != "last" && options.turns != "all") {
    fail(ErrorKind::usage, "--turns is \"{}\". Give last or all.", options.turns);
  }
  // Both refuse wrong options now, and not at the first row.
  Engine::arithmetic(options.compute);
  const ThreadPool threads(options.compute.threads);
}

Scorer::~Scorer() = default;

const std::vector<Column>& Scorer::columns() const { return state_->columns; }

std::string Scorer::card_json() const { return repjudge::card_json(*state_->probe); }

std::vector<std::string> Scorer::aspects() const {
  std::vector<std::string> names;
  for (const Aspect& aspect : state_->probe->rubric.aspects) names.push_back(aspect.name);
  return names;
}

bool Scorer::reads_references() const { return repjudge::reads_references(*state_->probe); }

std::vector<Scorer::Row> Scorer::read(std::span<const std::string_view> rows, ColumnOptions columns,
                                      const std::string& name) const {
  if (rows.empty()) return {};
  columns.turns = state_->options.turns;
  const std::unique_ptr<TableReader> table = json_rows(name, rows);
  const ExampleReader reader(*table, columns, RowShape::response);
  if (reads_references() && !reader.has_reference()) {
    fail_for_lack_of(*table, "reference column", "This probe needs each row's reference answer, as \"reference\".");
  }
  const std::unique_ptr<RowBatch> batch = table->next(rows.size());
  std::vector<Row> examples;
  examples.reserve(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) examples.push_back(reader.read(*batch, row));
  return examples;
}

std::vector<Scorer::Result> Scorer::score(std::span<const Row> rows, Observer& observer) {
  Grading& grading = *state_->grading;
  std::vector<Result> results;
  while (results.size() < rows.size()) {
    observer.progress({"Scoring", "rows", results.size(), rows.size()});
    std::unique_lock turn(grading.mutex, std::defer_lock);
    do {
      observer.stop_if_cancelled();
    } while (!turn.try_lock_for(kPollInterval));
    const size_t count = std::min(grading.work->pace().batch_rows, rows.size() - results.size());
    for (const RowResult& row : grading.work->run(rows.subspan(results.size(), count), observer)) {
      results.push_back(result_of(state_->columns, row.outputs.front()));
    }
  }
  observer.progress({"Scoring", "rows", rows.size(), rows.size()});
  return results;
}

void Scorer::load(Observer& observer) {
  const Row any_row = {{.question = "What is 2 + 2?", .response = "4", .reference = "4"}};
  score({&any_row, 1}, observer);
  const Probe& probe = *state_->probe;
  const std::string& backbone = state_->options.backbone.empty() ? probe.backbone : state_->options.backbone;
  state_->tokenizer = Tokenizer::load(Checkpoint::open(backbone, probe.revision, observer)->tokenizer_path());
}

size_t Scorer::tokens_in(const Row& row) const {
  const auto count = [&](std::string_view text) { return state_->tokenizer->encode(text).ids.size(); };
  size_t tokens = 0;
  for (const Example& turn : row) {
    tokens += count(turn.question) + count(turn.response) + count(turn.context.value_or(""));
    if (reads_references()) tokens += count(turn.reference.value_or(""));
  }
  return tokens * state_->probe->prompts.size();
}

void Scorer::recover_from_fork() {
  if (std::unique_lock(state_->grading->mutex, std::try_to_lock)) return;
  // It was left halfway through a change, so it cannot even be destroyed.
  std::ignore = state_->grading.release();
  state_->grading = std::make_unique<Grading>(state_->probe, state_->options);
}

}  // namespace repjudge
