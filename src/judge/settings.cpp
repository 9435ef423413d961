#include "judge/settings.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/version.h"
#include "judge/prompt.h"

namespace repjudge {

ChatRequest JudgeSettings::request(ChatRequest prompt, size_t judge, size_t sample) const {
  prompt.model = judge;
  prompt.sample = static_cast<int64_t>(sample);
  prompt.temperature = temperature;
  prompt.max_tokens = max_tokens.value_or(prompt.max_tokens);
  return prompt;
}

std::string JudgeSettings::fingerprint(const Rubric& rubric) const {
  Hasher taught;
  for (const auto& [example, scores, note] : examples) {
    for (const std::string_view text : shown_texts(example)) taught.add_field(text);
    for (const auto& score : scores) taught.add_field(score ? std::to_string(*score) : "");
    taught.add_field(note);
  }
  return fingerprint_of(
      {version(), to_toml(rubric), taught.hex(),
       fmt::format("{} {} {} {} {} {}", samples, temperature, max_tokens.value_or(0), seed, per_aspect, batch)});
}

}  // namespace repjudge
