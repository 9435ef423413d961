#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "engine/engine.h"
#include "probe/prompt.h"

namespace repjudge {

// How to read a row. With the backbone and the row's text, it decides the reading.
struct ReadingPlan {
  Prompt prompt;
  Spans spans = Spans::response;
  FeatureRequest request;
};

// How many rows to give one call of Backbone::read, so that the device has enough to do.
size_t rows_per_read(const ComputeOptions& options);

struct RowReading {
  Reading states;
  bool history_cut = false;  // The start of the question, or the oldest turns, did not fit.
  std::vector<TokenSpan> spans;
  std::vector<size_t> sentence_starts;
};

// Turns examples into pooled states. The tokenizer and the weights are loaded when first needed.
class Backbone {
 public:
  // `depth` is the deepest layer that will be asked for.
  Backbone(std::shared_ptr<const Checkpoint> checkpoint, int depth, ComputeOptions options);

  const Checkpoint& checkpoint() const { return *checkpoint_; }
  const ComputeOptions& options() const { return options_; }
  const Tokenizer& tokenizer();

  // Threads may call it at once.
  std::vector<RowReading> read(std::span<const Example* const> examples, const ReadingPlan& plan, Observer& observer);

 private:
  std::shared_ptr<const Checkpoint> checkpoint_;
  int depth_;
  ComputeOptions options_;
  std::shared_ptr<const Tokenizer> tokenizer_;
  std::mutex engine_turn_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace repjudge
