#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grade/example.h"
#include "judge/arrangement.h"
#include "judge/language.h"
#include "judge/settings.h"
#include "llm/chat.h"

namespace repjudge {

// Each gives a request's messages, schema and default token limit. The instructions come first and hold nothing of the
// rows, so that servers can cache them. The examples must be anonymous already.
ChatRequest scoring_prompt(const Rubric& rubric, const Language& language, const Arrangement& arrangement,
                           std::span<const Example* const> rows, std::span<const WorkedExample> examples = {});
ChatRequest pair_prompt(const Rubric& rubric, const Language& language, const Arrangement& arrangement,
                        const Example& pair, bool rival_first);

// The texts of the example that a prompt shows, responses first.
std::vector<std::string_view> shown_texts(const Example& example);

// The messages, for people to read.
std::string prompt_text(const ChatRequest& request);

}  // namespace repjudge
