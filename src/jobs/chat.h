#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grade/example.h"

namespace repjudge {

struct Turn {
  std::string role;                 // "System", "User", "Assistant", "Tool", or another as it was written.
  std::optional<std::string> text;  // Its text parts, then its tool calls. Empty if it has neither.

  bool is_assistant() const { return role == "Assistant"; }
};

// OpenAI messages or ShareGPT conversations: a list of turns, or one turn. Empty for any other text.
std::optional<std::vector<Turn>> parse_chat(std::string_view json);

// Makes these turns the example's question, each behind its role: "User: ...". A lone user turn stands as it is, so
// that a chat of one exchange is graded like a plain row.
void set_history(std::span<const Turn> turns, Example& example);

// What follows a model's reasoning. Empty if the reasoning never ends.
std::optional<std::string_view> without_thinking(std::string_view response);

}  // namespace repjudge
