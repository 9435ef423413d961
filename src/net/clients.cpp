#include "net/clients.h"

#include <future>
#include <list>

#include "net/connection.h"

namespace repjudge::server {
namespace {

using namespace std::chrono_literals;

// Each has a thread. This stays under the usual limit of 1,024 open files.
constexpr size_t kMostConnections = 900;
constexpr auto kStopCheckInterval = 50ms;

// The clients that are connected. Destroying it waits for the requests that they have begun.
class Clients {
 public:
  Clients(Handler& handler, uint64_t max_body_bytes) : handler_(handler), max_body_bytes_(max_body_bytes) {}
  ~Clients() { stopping_ = true; }

  void admit(Socket socket) {
    threads_.remove_if([](const auto& thread) { return thread.wait_for(0s) == std::future_status::ready; });
    auto client = std::make_shared<Socket>(std::move(socket));
    if (threads_.size() < kMostConnections && start(client)) return;
    const Reply reply = handler_.overloaded("too many connections are open. Try again shortly.");
    handler_.count({}, reply, 0);
    turn_away(*client, reply);
  }

 private:
  // False if the system has no more threads to give.
  bool start(const std::shared_ptr<Socket>& client) {
    try {
      threads_.push_back(std::async(std::launch::async, [this, client]() mutable {
        // The future keeps this function, and must not keep the connection open with it.
        const Socket socket = std::move(*client);
        converse(socket, handler_, max_body_bytes_, stopping_);
      }));
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

  Handler& handler_;
  uint64_t max_body_bytes_;
  std::atomic<bool> stopping_ = false;
  std::list<std::future<void>> threads_;
};

}  // namespace

void serve_clients(Socket listener, Handler& handler, uint64_t max_body_bytes, const std::function<bool()>& stops,
                   const std::function<void()>& once_closed) {
  Clients clients(handler, max_body_bytes);
  std::optional<Socket> door = std::move(listener);  // It closes before the clients are waited for.
  while (!stops()) {
    if (auto client = door->accept(Clock::now() + kStopCheckInterval)) clients.admit(*std::move(client));
  }
  // Clients in the backlog believe that they are connected, and may have sent a request.
  for (const auto end = Clock::now() + 1s; Clock::now() < end;) {
    auto client = door->accept(Clock::now());
    if (!client) break;
    clients.admit(*std::move(client));
  }
  door.reset();
  once_closed();
}

}  // namespace repjudge::server
