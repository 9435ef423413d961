#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace repjudge {

enum class Pooling { mean, last, min, max };

// What to keep of the hidden states.
struct FeatureRequest {
  std::vector<int> layers;  // Ascending, numbered as in transformers: 0 is the embeddings, the last is normalised.
  std::vector<Pooling> poolings = {Pooling::mean};
  bool attention_entropy = false;  // Of the block that ends at each layer; zeros for layer 0.

  bool operator==(const FeatureRequest&) const = default;
};

// Tokens [begin, end), counted over a passage's lead and then its body.
struct TokenSpan {
  size_t begin = 0;
  size_t end = 0;
};

// One row's tokens. The model reads the preamble, the lead, then the body.
struct Passage {
  std::vector<int32_t> lead;  // The question. Passages with equal leads read it once, and each window repeats it.
  std::vector<int32_t> body;
  std::vector<TokenSpan> spans;  // What to pool over. They may overlap, and an empty one gives zeros.
};

// What the engine kept of one passage.
struct Reading {
  size_t span_count = 0, pooling_count = 0, width = 0;
  std::vector<float> pooled;   // [layer][span][pooling][width], in the order of the request.
  std::vector<float> entropy;  // [layer][head], in nats, averaged over the passage's tokens.
  size_t dropped_lead = 0;     // The lead's oldest tokens that did not fit. Spans do not include them.

  size_t offset(size_t layer, size_t span, size_t pooling) const {
    return ((layer * span_count + span) * pooling_count + pooling) * width;
  }
  // Each argument is a position in its list.
  std::span<const float> at(size_t layer, size_t span, size_t pooling) const {
    return std::span(pooled).subspan(offset(layer, span, pooling), width);
  }
};

}  // namespace repjudge
