#include "judge/settings.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/version.h"

namespace repjudge {

ChatRequest JudgeSettings::request(ChatRequest prompt, size_t judge, size_t sample) const {
  prompt.model = judge;
  prompt.sample = static_cast<int64_t>(sample);
  prompt.temperature = temperature;
  prompt.max_tokens = max_tokens.value_or(prompt.max_tokens);
  return prompt;
}

std::string JudgeSettings::fingerprint(const Rubric& rubric) const {
  return fingerprint_of(
      {version(), to_toml(rubric),
       fmt::format("{} {} {} {} {} {}", samples, temperature, max_tokens.value_or(0), seed, per_aspect, batch)});
}

}  // namespace repjudge
