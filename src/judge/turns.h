#pragma once

#include <string_view>
#include <vector>

#include "grade/example.h"

namespace repjudge {

struct QuestionTurn {
  std::string_view role;  // "User", "Assistant", "System" or another.
  std::string_view text;  // Within the example's question.
};

// A chat's turns. A plain question is one turn of the user's.
inline std::vector<QuestionTurn> turns_of(const Example& example) {
  const std::string_view question = example.question;
  const auto& starts = example.turn_starts;
  if (starts.empty()) return {{"User", question}};
  std::vector<QuestionTurn> turns;
  for (size_t i = 0; i < starts.size(); ++i) {
    // A blank line parts the turns, and ": " a role from its text.
    const size_t end = i + 1 < starts.size() ? starts[i + 1] - 2 : question.size();
    const size_t colon = question.find(": ", starts[i]);
    turns.push_back({question.substr(starts[i], colon - starts[i]), question.substr(colon + 2, end - colon - 2)});
  }
  return turns;
}

}  // namespace repjudge
