#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace repjudge {

// A decoder's shape. Llama, Qwen2 and Qwen3 differ only in these values.
struct ModelConfig {
  std::string architecture;
  int layers = 0;
  int vocabulary = 0;
  int hidden = 0;
  int intermediate = 0;
  int query_heads = 0;
  int key_heads = 0;
  int head_size = 0;
  int context = 0;  // The longest sequence on which full causal attention with these frequencies is the model's own.
  float norm_epsilon = 1e-6F;
  bool qkv_bias = false;
  bool output_bias = false;
  bool mlp_bias = false;
  bool tied_embeddings = false;
  bool head_norms = false;              // RMSNorm over each query and key head, before RoPE.
  std::vector<float> rope_frequencies;  // head_size / 2 of them, after any scaling.
  float rope_gain = 1;                  // Multiplies both cosine and sine.
};

// `origin` is what errors call the text. Refuses, by name, whatever the engine would compute differently.
ModelConfig parse_model_config(std::string_view json, std::string_view origin);

}  // namespace repjudge
