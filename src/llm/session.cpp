#include "llm/session.h"

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "base/hash.h"
#include "llm/chat_client.h"

namespace repjudge {
namespace {

// Threads that spend their time waiting for a server, started as they are needed.
class Callers {
 public:
  explicit Callers(size_t most) : most_(most) {}

  std::future<ChatReply> submit(std::packaged_task<ChatReply()> task) {
    auto reply = task.get_future();
    const std::lock_guard lock(mutex_);
    if (queue_.size() >= idle_ && threads_.size() < most_) {
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
    queue_.push_back(std::move(task));
    queued_.notify_one();
    return reply;
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (true) {
      ++idle_;
      if (!queued_.wait(lock, stop, [this] { return !queue_.empty(); })) return;
      --idle_;
      auto task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  size_t most_;
  size_t idle_ = 0;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<std::packaged_task<ChatReply()>> queue_;
  std::vector<std::jthread> threads_;
};

// More than the requests in flight, so that the next is ready while a reply is being stored.
size_t callers_for(const Endpoint& endpoint) { return endpoint.limits.concurrency * 5 / 4; }

}  // namespace

struct Session::State {
  void throw_if_stopped() {
    const std::lock_guard lock(mutex);
    if (failure) std::rethrow_exception(failure);
  }

  void stop(std::exception_ptr cause) {
    const std::lock_guard lock(mutex);
    if (!failure) failure = std::move(cause);
  }

  ChatReply ask(const ChatRequest& request, Observer& observer) {
    try {
      return clients[request.model].ask(request, observer);
    } catch (...) {
      stop(std::current_exception());
      return {};
    }
  }

  std::vector<Endpoint> endpoints;
  std::mutex mutex;
  std::exception_ptr failure;
  std::deque<ChatClient> clients;
  std::deque<Callers> callers;
};

Session::Session(std::vector<Endpoint> endpoints, const Patience& patience, RunLog& log)
    : state_(std::make_unique<State>()) {
  state_->endpoints = std::move(endpoints);
  for (const Endpoint& endpoint : state_->endpoints) {
    state_->clients.emplace_back(endpoint, patience, log, [state = state_.get()] { state->throw_if_stopped(); });
    state_->callers.emplace_back(callers_for(endpoint));
  }
}

Session::~Session() = default;

const std::vector<Endpoint>& Session::endpoints() const { return state_->endpoints; }

Usage Session::usage(size_t model) const { return state_->clients.at(model).usage(); }

std::string Session::fingerprint() const {
  Hasher hasher;
  for (const Endpoint& endpoint : endpoints()) {
    hasher.add_field(endpoint.name).add_field(endpoint.model).add_field(endpoint.address).add_field(endpoint.extra);
  }
  return hasher.hex();
}

Pace Session::pace(size_t rows, size_t calls) const {
  size_t callers = 0;
  for (const Endpoint& endpoint : endpoints()) callers = std::max(callers, callers_for(endpoint));
  // A batch lasts as long as its slowest call, so twice the calls are queued.
  return {.batch_rows = rows, .batches_at_once = std::max<size_t>(2, (2 * callers + calls - 1) / calls)};
}

bool Session::has_reply(const ChatRequest& request) const {
  return state_->clients.at(request.model).has_reply(request);
}

std::vector<ChatReply> Session::ask(std::span<const ChatRequest> requests, Observer& observer) {
  std::vector<std::future<ChatReply>> futures;
  futures.reserve(requests.size());
  try {
    for (const ChatRequest& request : requests) {
      std::packaged_task<ChatReply()> task([this, &request, &observer] { return state_->ask(request, observer); });
      futures.push_back(state_->callers.at(request.model).submit(std::move(task)));
    }
  } catch (...) {
    state_->stop(std::current_exception());
  }
  // The tasks refer to the arguments, so all must end before anything is thrown.
  std::vector<ChatReply> replies;
  replies.reserve(futures.size());
  for (auto& future : futures) replies.push_back(future.get());
  state_->throw_if_stopped();
  return replies;
}

}  // namespace repjudge
