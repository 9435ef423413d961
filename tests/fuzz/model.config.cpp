// Seeds: tests/data/models/*/config.json
#include "fuzz.h"
#include "model/config.h"

void repjudge::fuzz(std::string_view input) {
  const ModelConfig config = parse_model_config(input, "config.json");
  expect(config.query_heads % config.key_heads == 0 && config.context > 0);
  expect(config.rope_frequencies.size() * 2 == config.head_size);
}
