#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grade/rubric.h"
#include "judge/language.h"

namespace repjudge {

// The reply that is wanted, said twice: to the model in the prompt, and to the server as a JSON Schema.
struct ReplyForm {
  std::string pattern;
  std::string schema;
};

ReplyForm scores_form(std::span<const Aspect* const> aspects, bool with_differences, size_t rows,
                      const Language& language);
ReplyForm preference_form(const Language& language);

// As a JSON string.
std::string json_quoted(std::string_view text);

}  // namespace repjudge
