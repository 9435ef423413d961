#include "probe/backbone.h"

#include <algorithm>
#include <future>

namespace repjudge {

size_t rows_per_read(const ComputeOptions& options) {
  if (options.device == "cuda") return 512;
  return std::clamp<int64_t>(options.threads.value_or(available_cores()), 8, 512) * 8;
}

Backbone::Backbone(std::shared_ptr<const Checkpoint> checkpoint, int depth, ComputeOptions options)
    : checkpoint_(std::move(checkpoint)), depth_(depth), options_(std::move(options)) {}

const Tokenizer& Backbone::tokenizer() {
  if (!tokenizer_) tokenizer_ = Tokenizer::load(checkpoint_->tokenizer_path());
  return *tokenizer_;
}

std::vector<RowReading> Backbone::read(std::span<const Example* const> examples, const ReadingPlan& plan,
                                       Observer& observer) {
  if (examples.empty()) return {};
  std::unique_lock turn(engine_turn_);
  if (!engine_) {
    auto loading_tokenizer = std::async(std::launch::async, [this] { tokenizer(); });
    engine_ = std::make_unique<Engine>(checkpoint_, depth_, options_, observer);
    loading_tokenizer.get();
  }

  const std::vector<int32_t> preamble = preamble_tokens(plan.prompt, tokenizer());
  const LeadRoom room = [&](size_t body_tokens) { return engine_->lead_room(preamble.size(), body_tokens); };
  std::vector<Passage> passages(examples.size());
  std::vector<RowReading> rows(examples.size());
  // A GPU goes on with another caller's rows meanwhile. On the CPU, the engine's own threads tokenize.
  ThreadPool this_thread(1);
  if (options_.device == "cuda") turn.unlock();
  (turn ? engine_->threads() : this_thread).for_each(examples.size(), [&](size_t row, int /*worker*/) {
    PreparedRow prepared = prepare_row(*examples[row], plan.prompt, plan.spans, *tokenizer_, room);
    rows[row] = {{}, prepared.lost_turns, prepared.passage.spans, std::move(prepared.sentence_starts)};
    passages[row] = std::move(prepared.passage);
  });

  if (!turn) turn.lock();
  std::vector<Reading> readings = engine_->read(preamble, passages, plan.request, observer);
  for (size_t row = 0; row < rows.size(); ++row) {
    rows[row].history_cut = rows[row].history_cut || readings[row].dropped_lead > 0;
    rows[row].states = std::move(readings[row]);
  }
  return rows;
}

}  // namespace repjudge
