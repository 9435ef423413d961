#pragma once

#include <string_view>

#include "grade/rubric.h"

namespace repjudge {

// The sentences of a prompt, in one language.
struct Language {
  std::string_view score_task, batch_task, pair_task;
  std::string_view rules, distrust_rule, length_rule, aspects_rule, order_rule;
  std::string_view reference_rule, differences_rule, context_rule, mask_rule;
  std::string_view rubric_heading, criteria_heading, examples_heading;
  std::string_view scale_upward, scale_downward;  // {0} is the lowest level and {1} the highest.
  std::string_view quote_rule, winner_rule, reply_rule;
  std::string_view reason_hint, quote_hint, score_hint, comment_hint, differences_hint;
  std::string_view reminder;
};

// Whether it is mostly written in Chinese.
bool is_chinese(const Rubric& rubric);
// Chinese for such a rubric, and otherwise English.
const Language& language_of(const Rubric& rubric);

}  // namespace repjudge
