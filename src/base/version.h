#pragma once

#include <string_view>

namespace repjudge {

std::string_view version();

}  // namespace repjudge
