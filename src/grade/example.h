#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace repjudge {

// What a grader is shown of one row. All text is valid UTF-8.
struct Example {
  uint64_t row = 0;  // Its place in the whole input, from 0, whatever the shard.
  std::string id;
  std::string question;             // For a chat, the turns before the response, each behind its role.
  std::vector<size_t> turn_starts;  // For a chat, where each of those turns starts in `question`.
  std::string response;
  std::optional<std::string> rival;  // For a pair, the second response.
  std::optional<std::string> reference;
  std::optional<std::string> context;
  std::string author, rival_author;  // The models that wrote the responses, where known. Never shown to a judge.
  std::string problem;               // Why the row cannot be graded; empty if it can.
};

}  // namespace repjudge
