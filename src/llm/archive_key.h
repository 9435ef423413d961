#pragma once

#include <string>

#include "llm/chat.h"
#include "llm/endpoint.h"

namespace repjudge {

// What the archive files a request's reply under. `enlarged` is the second try, with a larger token limit.
std::string archive_key(const Endpoint& endpoint, const ChatRequest& request, bool enlarged);

}  // namespace repjudge
