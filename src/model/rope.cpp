#include "model/rope.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace repjudge {
namespace {

constexpr double turn = 2 * std::numbers::pi;

// Every kind of scaling blends each frequency with that frequency divided by a factor. `share` is of the divided one.
float stretched(float frequency, double factor, double share) {
  share = std::clamp(share, 0.0, 1.0);
  return static_cast<float>((1 - share) * frequency + share * frequency / factor);
}

void scale_as_llama3(const Json& rope, double original_length, ModelConfig& config) {
  const double low = rope["low_freq_factor"].number();
  const double high = rope["high_freq_factor"].number();
  for (float& frequency : config.rope_frequencies) {
    const double turns = original_length * frequency / turn;
    frequency = stretched(frequency, rope["factor"].number(), 1 - (turns - low) / (high - low));
  }
}

double yarn_gain(const Json& rope, double factor) {
  const auto gain = [&](double weight) { return factor <= 1 ? 1 : 0.1 * weight * std::log(factor) + 1; };
  const double above = rope["mscale"].number_or(0);
  const double below = rope["mscale_all_dim"].number_or(0);
  return rope["attention_factor"].number_or(above != 0 && below != 0 ? gain(above) / gain(below) : gain(1));
}

void scale_as_yarn(const Json& rope, double theta, double original_length, ModelConfig& config) {
  // The index of the frequency that turns so many times over the original length.
  const auto index_at = [&](double turns) {
    return config.head_size * std::log(original_length / (turn * turns)) / (2 * std::log(theta));
  };
  const bool round = rope["truncate"].flag_or(true);
  double low = index_at(rope["beta_fast"].number_or(32));
  double high = index_at(rope["beta_slow"].number_or(1));
  low = std::max(round ? std::floor(low) : low, 0.0);
  high = std::min(round ? std::ceil(high) : high, config.head_size - 1.0);
  if (low == high) high += 0.001;

  const double factor = rope["factor"].number_or(config.context / original_length);
  double index = 0;
  for (float& frequency : config.rope_frequencies) {
    frequency = stretched(frequency, factor, (index++ - low) / (high - low));
  }
  config.rope_gain = static_cast<float>(yarn_gain(rope, factor));
}

}  // namespace

void read_rope(const Json& root, ModelConfig& config) {
  const Json rope = root["rope_scaling"].size() > 0 ? root["rope_scaling"] : root["rope_parameters"];
  if (rope["full_attention"] || rope["sliding_attention"]) {
    root.refuse("RoPE parameters by layer type are not supported. Choose another backbone.");
  }
  if (rope["partial_rotary_factor"].otherwise(root["partial_rotary_factor"]).number_or(1) != 1) {
    root.refuse("partial_rotary_factor is not supported. Choose another backbone.");
  }

  // In f32 and in transformers' order of operations: position times frequency magnifies the last bit.
  const double theta = rope["rope_theta"].otherwise(root["rope_theta"]).number_or(10'000);
  for (int i = 0; i < config.head_size; i += 2) {
    const float exponent = static_cast<float>(i) / static_cast<float>(config.head_size);
    config.rope_frequencies.push_back(1 / std::pow(static_cast<float>(theta), exponent));
  }

  constexpr std::string_view original = "original_max_position_embeddings";
  const double original_length = root[original].otherwise(rope[original]).number_or(config.context);
  const std::string_view kind = rope["rope_type"].otherwise(rope["type"]).text_or("default");
  if (kind == "linear") {
    for (float& frequency : config.rope_frequencies) frequency = stretched(frequency, rope["factor"].number(), 1);
  } else if (kind == "llama3") {
    scale_as_llama3(rope, original_length, config);
  } else if (kind == "yarn") {
    scale_as_yarn(rope, theta, original_length, config);
  } else if (kind != "default" && kind != "dynamic") {  // Dynamic scaling starts only past the context.
    root.refuse(
        fmt::format("RoPE of kind \"{}\" is not supported (only default, linear, dynamic, llama3 and yarn). "
                    "Choose another backbone.",
                    kind));
  }

  const auto usable = [](float value) { return std::isfinite(value) && value > 0; };
  if (!usable(config.rope_gain) || !std::ranges::all_of(config.rope_frequencies, usable)) {
    root.refuse("its RoPE parameters give no usable frequencies. Check rope_theta and the scaling factors.");
  }
}

}  // namespace repjudge
