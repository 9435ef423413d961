#pragma once

#include <string_view>

#include "grade/example.h"

namespace repjudge {

inline constexpr std::string_view masked_model = "[model]", masked_maker = "[company]";

// The example as a judge may see it: without its authors, and with the names of models and their makers hidden where
// an answer opens with one ("GPT-4: ...") or introduces itself. Names that the user or the reference mentions stay.
Example anonymous(const Example& example);

}  // namespace repjudge
