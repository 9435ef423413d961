#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace repjudge {

// The cores that this process may use, within its affinity mask and its container's quota.
int available_cores();

// Runs loops whose turns take microseconds or more. It survives fork(): the child starts workers of its own.
class ThreadPool {
 public:
  using Task = std::function<void(size_t index, int worker)>;

  // `threads` counts the caller. Empty means every available core.
  explicit ThreadPool(std::optional<int64_t> threads = std::nullopt);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int size() const { return size_; }

  // Calls `task` for each index below `count`, with worker < size(), and rethrows the first exception. Each worker
  // starts on a consecutive share, then helps the others. One thread at a time may call it, and a task may not.
  void for_each(size_t count, const Task& task);

 private:
  class Crew;

  int size_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace repjudge
