#pragma once

#include <string>
#include <string_view>

#include "probe/explanation.h"

namespace repjudge {

// A table for a terminal: a line for each sentence, with its share of each aspect. Green raises the score, and red
// lowers it. The figures add up as they are shown.
std::string explanation_view(const Explanation& explanation, std::string_view title, bool coloured);

}  // namespace repjudge
