#include "jobs/judge_examples.h"

#include "base/fail.h"
#include "jobs/graded_reader.h"
#include "table/memory_table.h"
#include "table/optional_value.h"

namespace repjudge {

std::vector<WorkedExample> read_examples(const std::string& path, const Rubric& rubric, Observer& observer) {
  constexpr size_t most_examples = 50;
  const auto table = open_table({{path}}, Passes::several);
  const ExampleReader reader(*table, {}, RowShape::response);
  const auto column = [&](const std::string& name) { return find_column(*table, name).value_or(name); };
  const std::string note = find_column(*table, "review_note").value_or(column("note"));
  std::vector<std::string> grades;
  grades.reserve(rubric.aspects.size());
  for (const Aspect& aspect : rubric.aspects) grades.push_back(column(aspect.name + "_human"));

  std::vector<WorkedExample> examples;
  for_each_row(*table, "Reading examples", observer, [&](const RowBatch& batch, size_t row) {
    if (!batch.problem(row).empty()) fail(ErrorKind::input, "{}: {}", batch.location(row), batch.problem(row));
    Marks human;
    for (size_t i = 0; i < grades.size(); ++i) {
      human.scores.push_back(grade_in(batch, row, grades[i], rubric.aspects[i].scale));
    }
    if (!human.any() || number_in(batch.cell(row, "review_drawn_from"))) return;
    examples.push_back({reader.read(batch, row).back(), human.scores, std::string(batch.cell(row, note).text)});
    if (const std::string& problem = examples.back().example.problem; !problem.empty())
      fail(ErrorKind::input, "{}", problem);
    if (examples.size() > most_examples) {
      fail(ErrorKind::usage,
           "{} has over {} graded rows, and every call would carry them all. Keep the few that matter.", path,
           most_examples);
    }
  });
  if (examples.empty()) {
    fail(ErrorKind::input,
         "{} has no grades in columns such as {}, outside a random part. For no examples, use --examples none.", path,
         grades.front());
  }
  return examples;
}

std::unique_ptr<TableReader> examples_table(std::string name, const std::vector<WorkedExample>& examples,
                                            const Rubric& rubric, std::vector<std::filesystem::path> sources) {
  std::vector<std::string> columns = {"id", "context", "question", "reference", "response", "review_note"};
  for (const Aspect& aspect : rubric.aspects) columns.push_back(aspect.name + "_human");
  std::vector<Values> rows;
  for (const auto& [example, scores, note] : examples) {
    rows.push_back({text_or_null(example.id), value_of(example.context), example.question, value_of(example.reference),
                    example.response, text_or_null(note)});
    for (const std::optional<double>& score : scores) rows.back().push_back(value_of(score));
  }
  return memory_table(std::move(name), columns, rows, std::move(sources));
}

}  // namespace repjudge
