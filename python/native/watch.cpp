#include "watch.h"

#include <utility>

#include "table/json/json.h"

namespace repjudge {
namespace {

class AdditionsWriter final : public TableWriter {
 public:
  explicit AdditionsWriter(Watch::Additions& additions) : additions_(additions) {}

  void write(const RowBatch& batch, size_t row, std::span<const Value> added) override {
    additions_.row_numbers.push_back(batch.row_number(row));
    for (size_t at = 0; at < added.size(); ++at) additions_.cells[at].push_back(added[at]);
  }

  std::vector<std::string> finish() override { return {}; }

 private:
  Watch::Additions& additions_;
};

}  // namespace

void Watch::progress(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  meter_.record(progress, ProgressMeter::Clock::now());
  task_ = progress.task;
  unit_ = progress.unit;
  progress_ = {task_, unit_, progress.done, progress.total};
  if (progress.total && progress.done >= *progress.total) progress_.reset();
}

void Watch::notice(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  news_.notices.emplace_back(message);
}

void Watch::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  news_.printed += text;
}

std::unique_ptr<TableWriter> Watch::receive(const Destination& destination) {
  if (wants_additions_) {
    additions_ = {.columns = destination.added, .cells = std::vector<std::vector<Value>>(destination.added.size())};
    return std::make_unique<AdditionsWriter>(*additions_);
  }
  json_lines_.text.emplace();
  return write_json({destination.options, destination.input, destination.added, json_lines_}, false);
}

Watch::News Watch::take_news(int bar_width) {
  const std::scoped_lock lock(mutex_);
  if (progress_) news_.bar = meter_.bar_line(*progress_, ProgressMeter::Clock::now(), bar_width);
  return std::exchange(news_, {});
}

}  // namespace repjudge
