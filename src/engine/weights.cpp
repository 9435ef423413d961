#include "engine/weights.h"

#include "base/fail.h"

namespace repjudge {
namespace {

StoredBlock stored_block(const Checkpoint& checkpoint, int index) {
  const ModelConfig& config = checkpoint.config();
  const auto tensor = [&](std::string_view name, std::string_view kind, const std::vector<int64_t>& shape) {
    return checkpoint.tensor(fmt::format("layers.{}.{}.{}", index, name, kind), shape);
  };
  const auto norm = [&](std::string_view name, int64_t size, bool present = true) {
    return present ? tensor(name, "weight", {size}).read_floats() : std::vector<float>();
  };
  const auto linear = [&](std::string_view name, int64_t outputs, int64_t inputs, bool biased) {
    return StoredLinear{tensor(name, "weight", {outputs, inputs}),
                        biased ? tensor(name, "bias", {outputs}).read_floats() : std::vector<float>()};
  };
  const int64_t queries = int64_t{config.query_heads} * config.head_size;
  const int64_t keys = int64_t{config.key_heads} * config.head_size;
  return {
      .attention_norm = norm("input_layernorm", config.hidden),
      .mlp_norm = norm("post_attention_layernorm", config.hidden),
      .query_norm = norm("self_attn.q_norm", config.head_size, config.head_norms),
      .key_norm = norm("self_attn.k_norm", config.head_size, config.head_norms),
      .query = linear("self_attn.q_proj", queries, config.hidden, config.qkv_bias),
      .key = linear("self_attn.k_proj", keys, config.hidden, config.qkv_bias),
      .value = linear("self_attn.v_proj", keys, config.hidden, config.qkv_bias),
      .attention_out = linear("self_attn.o_proj", config.hidden, queries, config.output_bias),
      .gate = linear("mlp.gate_proj", config.intermediate, config.hidden, config.mlp_bias),
      .up = linear("mlp.up_proj", config.intermediate, config.hidden, config.mlp_bias),
      .down = linear("mlp.down_proj", config.hidden, config.intermediate, config.mlp_bias),
  };
}

}  // namespace

StoredModel::StoredModel(std::shared_ptr<const Checkpoint> source, int depth) : checkpoint(std::move(source)) {
  if (depth < 0 || depth > config().layers) {
    fail(ErrorKind::usage, "{} has no layer {}. Its layers are 0 to {}.", checkpoint->name(), depth, config().layers);
  }
  embeddings = checkpoint->tensor("embed_tokens.weight", {config().vocabulary, config().hidden});
  for (int index = 0; index < depth; ++index) blocks.push_back(stored_block(*checkpoint, index));
  if (depth == config().layers) final_norm = checkpoint->tensor("norm.weight", {config().hidden}).read_floats();
}

std::vector<int32_t> arbitrary_tokens(const ModelConfig& config, int count) {
  std::vector<int32_t> tokens(count);
  for (int i = 0; i < count; ++i) tokens[i] = (300 + 157 * i) % config.vocabulary;
  return tokens;
}

}  // namespace repjudge
