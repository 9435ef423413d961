#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "table/value.h"

namespace repjudge {

// Null for an empty text.
inline Value text_or_null(std::string_view text) { return text.empty() ? Value() : Value(std::string(text)); }

template <class Content>
Value value_of(const std::optional<Content>& content) {
  return content ? Value(*content) : Value();
}

}  // namespace repjudge
