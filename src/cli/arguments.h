#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "repjudge/option.h"

namespace repjudge {

enum class Intent { run, help };

// Fills the options' targets from the words that follow the verb.
Intent parse_arguments(std::string_view verb, const OptionList& options, const std::vector<std::string>& words);

// " Did you mean X?" if one of `names` is a slip of the finger away from `typed`; else nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& names);

}  // namespace repjudge
