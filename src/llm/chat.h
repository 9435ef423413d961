#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace repjudge {

struct Message {
  std::string role;
  std::string content;
};

struct ChatRequest {
  size_t model = 0;  // Which of the session's endpoints to ask.
  std::vector<Message> messages;
  std::string schema;  // A JSON Schema for the reply; empty for free text.
  std::optional<double> temperature, top_p;
  std::optional<int64_t> seed;
  int64_t max_tokens = 512;
  // A reply that reaches the limit is returned as it is. Otherwise it is asked for once more, with a larger limit.
  bool accepts_cut_off = false;
  int64_t sample = 0;  // Equal requests with different numbers get replies of their own.
};

struct ChatReply {
  std::string text;
  bool cut_off = false;
  std::string error;            // Why there is no text.
  bool worth_retrying = false;  // The error was not stored, so a later run asks again.
};

}  // namespace repjudge
