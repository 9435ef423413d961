#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <variant>

#include "archive/run_log.h"
#include "llm/chat.h"
#include "llm/endpoint.h"
#include "llm/patience.h"
#include "llm/refusal.h"
#include "llm/throttle.h"
#include "llm/usage.h"
#include "llm/wire.h"
#include "repjudge/observer.h"

namespace repjudge {

// Asks one endpoint, through the archive. Any number of threads may ask at once.
class ChatClient {
 public:
  // `check` throws once no more requests should start.
  ChatClient(Endpoint endpoint, const Patience& patience, RunLog& log, std::function<void()> check);

  // A failure of this request is in the reply. One that every request would meet is thrown.
  ChatReply ask(const ChatRequest& request, Observer& observer);
  bool has_reply(const ChatRequest& request) const;

  const Endpoint& endpoint() const { return endpoint_; }
  Usage usage() const;

 private:
  // One request on its way to a completion.
  struct Attempt {
    const ChatRequest& request;
    Observer& observer;
    std::string key;
    Quirks quirks = 0;
    int64_t token_limit = 0;
    int failures = 0;
  };
  struct Answer {
    Completion completion;
    int64_t token_limit;
  };
  using Result = std::variant<Answer, Refusal>;
  class Claim;

  Result replay_or_fetch(const ChatRequest& request, bool enlarged, Observer& observer);
  Result fetch(Attempt& attempt);
  Result send(const Attempt& attempt);
  Result read_response(const Attempt& attempt, const HttpResponse& response, CallRecord& call);
  bool adapt(Attempt& attempt, const Refusal& refusal) const;
  bool wait_to_retry(Attempt& attempt, const Refusal& refusal);
  void pause_for(const Refusal& refusal, const Throttle::Slot& slot, Observer& observer);
  void learn(Quirks quirks, Observer& observer);
  void count(CallTotals& totals, const Completion& completion, const CallRecord& call);
  void check(Observer& observer) const;
  void say_now_and_then(const std::string& message, Observer& observer);
  [[noreturn]] void stop_run(const std::string& why) const;

  const Endpoint endpoint_;
  const Patience patience_;
  RunLog& log_;
  std::function<void()> check_;
  HttpClient http_;
  Throttle throttle_;
  std::atomic<Quirks> quirks_ = 0;
  std::atomic<bool> reached_ = false;
  std::atomic<int64_t> lost_in_a_row_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable released_;
  std::set<std::string> claimed_;
  Throttle::Clock::time_point next_notice_;
  Usage usage_;
};

}  // namespace repjudge
