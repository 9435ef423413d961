#pragma once

#include <fmt/core.h>

#include "repjudge/error.h"

namespace repjudge {

template <class... Arguments>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(kind, fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace repjudge
