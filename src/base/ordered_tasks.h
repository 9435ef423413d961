#pragma once

#include <deque>
#include <future>
#include <utility>

namespace repjudge {

// Tasks whose results are taken in the order that they were started. With room for one, each runs on the caller's
// thread when its result is taken; with more, on a thread of its own. Destroying it waits for those that are running.
template <class Result>
class OrderedTasks {
 public:
  explicit OrderedTasks(size_t room) : room_(room) {}

  bool empty() const { return tasks_.empty(); }
  bool has_room() const { return tasks_.size() < room_; }

  template <class Task>
  void start(Task task) {
    tasks_.push_back(std::async(room_ > 1 ? std::launch::async : std::launch::deferred, std::move(task)));
  }

  Result take() {
    std::future<Result> oldest = std::move(tasks_.front());
    tasks_.pop_front();
    return oldest.get();
  }

 private:
  size_t room_;
  std::deque<std::future<Result>> tasks_;
};

}  // namespace repjudge
