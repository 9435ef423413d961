#pragma once

#include <deque>
#include <span>
#include <vector>

#include "engine/backend.h"
#include "engine/packing.h"
#include "model/config.h"

namespace repjudge {

// Builds each passage's reading from the pooled states of its parts, which may come in different batches. It waits for
// a batch's states only once the next is queued, so that a GPU always has work.
class Gatherer {
 public:
  Gatherer(std::span<const Passage> passages, const FeatureRequest& request, const ModelConfig& config);

  void start(const PackedBatch& packed);
  // Asks for the states that the back end holds now. Call it at each of the request's layers.
  void take(Backend& backend);
  // It does not use the back end.
  std::vector<Reading> finish() &&;

 private:
  // Whose span a range of the batch belongs to.
  struct Owner {
    size_t passage, span;
    bool opens_span;
  };
  struct PassageTokens {
    size_t passage;
    TokenSpan tokens;
  };
  struct AwaitedBatch {
    std::vector<Owner> owners;
    std::vector<PassageTokens> placed;
    std::vector<Pending<float>> pooled, entropy;  // By layer.
  };

  void fold_oldest();
  void fold_pooled(std::span<const Owner> owners, size_t place, const float* parts);
  void fold_entropy(std::span<const PassageTokens> placed, size_t place, const float* entropy);

  std::span<const Passage> passages_;
  const FeatureRequest& request_;
  size_t heads_;
  std::vector<Reading> readings_;
  std::vector<std::vector<size_t>> span_tokens_;  // [passage][span]: how many have been placed.

  std::vector<TokenSpan> ranges_;  // Of the latest batch.
  std::deque<AwaitedBatch> awaited_;
};

}  // namespace repjudge
