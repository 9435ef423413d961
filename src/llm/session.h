#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "archive/run_log.h"
#include "grade/grader.h"
#include "llm/chat.h"
#include "llm/endpoint.h"
#include "llm/patience.h"
#include "llm/usage.h"
#include "repjudge/observer.h"

namespace repjudge {

// The models of one run. Each has its own queue and limits, so a slow one does not hold up another's requests.
class Session {
 public:
  Session(std::vector<Endpoint> endpoints, const Patience& patience, RunLog& log);
  ~Session();

  const std::vector<Endpoint>& endpoints() const;
  Usage usage(size_t model) const;
  // Changes whenever the same request could go to another model.
  std::string fingerprint() const;
  // Keeps every model busy when each `rows` rows need `calls` calls of each.
  Pace pace(size_t rows, size_t calls) const;

  // Whether the archive would answer it.
  bool has_reply(const ChatRequest& request) const;
  // Asks them all concurrently, and returns the replies in order. Any number of threads may call it. Once one request
  // meets an error that stops the run, no other starts, and every call throws that error.
  std::vector<ChatReply> ask(std::span<const ChatRequest> requests, Observer& observer);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace repjudge
