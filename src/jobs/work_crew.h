#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "repjudge/observer.h"

namespace repjudge {

// Threads for tasks that may block for long, started as they are needed. When a task fails or the crew is destroyed,
// tasks not yet begun are dropped, and those under way see their observer cancelled.
class WorkCrew final : private Observer {
 public:
  using Task = std::function<void(Observer&)>;

  WorkCrew(size_t most_threads, Observer& front) : most_threads_(most_threads), front_(front) {}
  ~WorkCrew() override;

  void submit(Task task);
  // Tasks waiting or under way. Rethrows the first failure.
  size_t unfinished();
  // Returns early if a task has ended since the last call.
  void wait(std::chrono::milliseconds longest);

 private:
  void serve();

  void progress(const Progress& progress) override { front_.progress(progress); }
  void notice(std::string_view message) override { front_.notice(message); }
  void print(std::string_view text) override { front_.print(text); }
  std::optional<int> terminal_width() override { return front_.terminal_width(); }
  bool shows_colour() override { return front_.shows_colour(); }
  bool cancelled() override { return stopping_ || front_.cancelled(); }

  size_t most_threads_;
  Observer& front_;
  std::mutex mutex_;
  std::condition_variable task_waiting_, task_ended_;
  std::deque<Task> waiting_;
  size_t unfinished_ = 0;
  bool any_ended_ = false;
  std::atomic<bool> stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // Last, so that they are joined while the rest is alive.
};

}  // namespace repjudge
