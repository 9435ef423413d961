#pragma once

#include <string>
#include <string_view>

namespace repjudge {

// Regular expressions, without capturing groups, for the names of well-known models and of their makers.
std::string model_name_pattern();
std::string_view maker_pattern();

// "gpt" for gpt-4o, o3-mini and openai/ChatGPT. For a model that is not well known, the first word of its name.
std::string family_of(std::string_view model);

}  // namespace repjudge
