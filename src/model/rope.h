#pragma once

#include "model/config.h"
#include "model/json.h"

namespace repjudge {

// Sets the frequencies and gain from the root of a config.json. Needs `head_size` and `context`.
void read_rope(const Json& root, ModelConfig& config);

}  // namespace repjudge
