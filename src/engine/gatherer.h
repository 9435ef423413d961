#pragma once

#include <span>
#include <vector>

#include "engine/backend.h"
#include "engine/packing.h"
#include "model/config.h"

namespace repjudge {

// Builds each passage's reading from the pooled states of its parts, which may come in different batches.
class Gatherer {
 public:
  Gatherer(std::span<const Passage> passages, const FeatureRequest& request, const ModelConfig& config);

  void start(const PackedBatch& packed);
  // Takes the states that the back end holds now. `place` is their layer's place in the request.
  void take(Backend& backend, size_t place);
  std::vector<Reading> finish() &&;

 private:
  // Whose span a range of the batch belongs to.
  struct Owner {
    size_t passage, span;
    bool opens_span;
  };

  void take_entropy(Backend& backend, size_t place);

  std::span<const Passage> passages_;
  const FeatureRequest& request_;
  size_t heads_;
  std::vector<Reading> readings_;
  std::vector<std::vector<size_t>> span_tokens_;  // [passage][span]: how many have been placed.

  const PackedBatch* packed_ = nullptr;
  std::vector<TokenSpan> ranges_;
  std::vector<Owner> owners_;
  std::vector<float> pooled_;
};

}  // namespace repjudge
