#include "jobs/distinct_examples.h"

#include "base/fail.h"
#include "base/hash.h"
#include "jobs/graded_reader.h"
#include "review/queue.h"

namespace repjudge {

DistinctExamples::DistinctExamples(TableReader& table, const ExampleReader& reader, Observer& observer) {
  Hasher hasher;
  std::string first_problem;
  for_each_row(table, "Reading the file", observer, [&](const RowBatch& batch, size_t row) {
    Example example = std::move(reader.read(batch, row).front());
    if (!example.problem.empty()) {
      if (first_problem.empty())
        first_problem = fmt::format(" The first, {}: {}", batch.location(row), example.problem);
      return;
    }
    const uint64_t text = text_key(example);
    if (!places_.try_emplace(text, examples_.size()).second) {
      ++copies_;
      return;
    }
    hasher.add_field(std::to_string(text));
    examples_.push_back(std::move(example));
  });
  if (examples_.empty()) fail(ErrorKind::input, "{} has no row that can be graded.{}", table.name(), first_problem);
  fingerprint_ = hasher.hex();
  table.rewind();
}

std::optional<size_t> DistinctExamples::place_of(uint64_t text) const {
  const auto found = places_.find(text);
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace repjudge
