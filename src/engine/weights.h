#pragma once

#include <optional>
#include <vector>

#include "model/checkpoint.h"

namespace repjudge {

// A linear layer as the checkpoint has it: a matrix of [outputs, inputs].
struct StoredLinear {
  StoredTensor matrix;
  std::vector<float> bias;  // Empty for none.

  size_t outputs() const { return matrix.shape[0]; }
  size_t inputs() const { return matrix.shape[1]; }
};

struct StoredBlock {
  std::vector<float> attention_norm, mlp_norm;
  std::vector<float> query_norm, key_norm;  // Empty for none.
  StoredLinear query, key, value, attention_out, gate, up, down;
};

// The weights of a model's first blocks. Vectors are in memory; matrices stay on disk until a back end reads them.
struct StoredModel {
  StoredModel(std::shared_ptr<const Checkpoint> source, int depth);

  const ModelConfig& config() const { return checkpoint->config(); }
  // A token's queries, then its keys, then its values.
  size_t qkv_width() const {
    return static_cast<size_t>(config().query_heads + 2 * config().key_heads) * config().head_size;
  }

  std::shared_ptr<const Checkpoint> checkpoint;
  StoredTensor embeddings;
  std::vector<StoredBlock> blocks;
  std::vector<float> final_norm;  // Empty unless every block is there.
};

// The same token ids on every run, for inputs whose meaning does not matter.
std::vector<int32_t> arbitrary_tokens(const ModelConfig& config, int count);

}  // namespace repjudge
