#include "model/config.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/json.h"
#include "model/rope.h"

namespace repjudge {
namespace {

// Limits far above any real model, and low enough that a product of two sizes fits an int.
constexpr int most_layers = 1024;
constexpr int most_heads = 1024;
constexpr int widest_head = 1024;
constexpr int widest_layer = 1 << 20;
constexpr int largest_vocabulary = 1 << 24;
constexpr int longest_context = 1 << 30;

int size_or(const Json& value, int fallback, int most) {
  return value ? static_cast<int>(value.integer(1, most)) : fallback;
}

void refuse_unsupported(const Json& root, std::string_view architecture) {
  if (architecture != "llama" && architecture != "qwen2" && architecture != "qwen3") {
    root.refuse(fmt::format("the architecture \"{}\" is not supported. Choose a llama, qwen2 or qwen3 backbone.",
                            architecture));
  }
  if (const Json quantization = root["quantization_config"].otherwise(root["quantization"])) {
    root.refuse(fmt::format("the checkpoint is quantised ({}). Use its original bf16, f16 or f32 weights.",
                            quantization["quant_method"].text_or("unnamed method")));
  }
  if (const std::string_view activation = root["hidden_act"].text_or("silu");
      activation != "silu" && activation != "swish") {
    root.refuse(fmt::format("the activation \"{}\" is not supported, only silu. Choose another backbone.", activation));
  }
  if (!root["is_causal"].flag_or(true) || root["use_bidirectional_attention"].flag_or(false)) {
    root.refuse("bidirectional attention is not supported. Choose a causal backbone.");
  }
}

void read_sizes(const Json& root, ModelConfig& config) {
  config.layers = static_cast<int>(root["num_hidden_layers"].integer(1, most_layers));
  config.vocabulary = static_cast<int>(root["vocab_size"].integer(1, largest_vocabulary));
  config.hidden = static_cast<int>(root["hidden_size"].integer(1, widest_layer));
  config.intermediate = static_cast<int>(root["intermediate_size"].integer(1, widest_layer));
  config.query_heads = static_cast<int>(root["num_attention_heads"].integer(1, most_heads));
  config.key_heads = size_or(root["num_key_value_heads"], config.query_heads, most_heads);
  const int usual_head = config.architecture == "qwen3" ? 128 : config.hidden / config.query_heads;
  config.head_size = size_or(root["head_dim"], usual_head, widest_head);
  const int usual_context = config.architecture == "llama" ? 2048 : 32'768;
  config.context = size_or(root["max_position_embeddings"], usual_context, longest_context);

  if (config.query_heads % config.key_heads != 0) {
    root.refuse(fmt::format("num_attention_heads ({}) is not a multiple of num_key_value_heads ({}).",
                            config.query_heads, config.key_heads));
  }
  if (config.head_size == 0 || config.head_size > widest_head || config.head_size % 2 != 0) {
    root.refuse(fmt::format("head_dim is {}, but must be even and from 2 to {}.", config.head_size, widest_head));
  }
}

// Up to the window's length, a sliding layer sees what a full one does.
void cap_context_at_window(const Json& root, ModelConfig& config) {
  bool slides = !root["layer_types"] && root["max_window_layers"].number_or(28) < config.layers;
  root["layer_types"].each_item([&](const Json& type) {
    if (type.text() == "sliding_attention") {
      slides = true;
    } else if (type.text() != "full_attention") {
      root.refuse(fmt::format("layers of type \"{}\" are not supported. Choose another backbone.", type.text()));
    }
  });
  if (slides && root["use_sliding_window"].flag_or(false)) {
    config.context = std::min(config.context, size_or(root["sliding_window"], 4096, longest_context));
  }
}

}  // namespace

ModelConfig parse_model_config(std::string_view json, std::string_view origin) {
  const JsonDocument document(json, origin);
  const Json root = document.root();
  ModelConfig config;
  config.architecture = root["model_type"].text();
  refuse_unsupported(root, config.architecture);
  read_sizes(root, config);
  read_rope(root, config);

  const bool llama = config.architecture == "llama";
  const bool qwen2 = config.architecture == "qwen2";
  config.output_bias = !qwen2 && root["attention_bias"].flag_or(false);
  config.qkv_bias = qwen2 || config.output_bias;
  config.mlp_bias = llama && root["mlp_bias"].flag_or(false);
  config.head_norms = config.architecture == "qwen3";
  config.tied_embeddings = root["tie_word_embeddings"].flag_or(false);
  if (!llama) cap_context_at_window(root, config);

  const double epsilon = root["rms_norm_eps"].number_or(1e-6);
  if (epsilon < 1e-30 || epsilon > 1)
    root.refuse(fmt::format("rms_norm_eps is {}, but must be a small positive number.", epsilon));
  config.norm_epsilon = static_cast<float>(epsilon);
  return config;
}

}  // namespace repjudge
