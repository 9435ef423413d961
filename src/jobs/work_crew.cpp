#include "jobs/work_crew.h"

namespace repjudge {

WorkCrew::~WorkCrew() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  task_waiting_.notify_all();
}

void WorkCrew::submit(Task task) {
  std::unique_lock lock(mutex_);
  waiting_.push_back(std::move(task));
  const bool short_of_threads = threads_.size() < std::min(++unfinished_, most_threads_);
  lock.unlock();
  if (short_of_threads) threads_.emplace_back(&WorkCrew::serve, this);
  task_waiting_.notify_one();
}

size_t WorkCrew::unfinished() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return unfinished_;
}

void WorkCrew::wait(std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  task_ended_.wait_for(lock, longest, [&] { return any_ended_; });
  any_ended_ = false;
}

void WorkCrew::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    task_waiting_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    const Task task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      task(*this);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && !stopping_.exchange(true)) failure_ = failure;
    --unfinished_;
    any_ended_ = true;
    task_ended_.notify_one();
  }
}

}  // namespace repjudge
