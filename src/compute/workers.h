#pragma once

#include "compute/thread_pool.h"
#include "repjudge/observer.h"

namespace repjudge {

// Who does a long computation, and who may stop it. The default is this thread alone, to the end.
struct Workers {
  ThreadPool* pool = nullptr;
  Observer* observer = nullptr;

  void stop_if_cancelled() const {
    if (observer) observer->stop_if_cancelled();
  }

  // Calls `task` for each index below `count`. A task may not use the pool.
  template <class Task>
  void for_each(size_t count, const Task& task) const {
    const auto turn = [&](size_t index, int /*worker*/) {
      stop_if_cancelled();
      task(index);
    };
    if (pool) return pool->for_each(count, turn);
    for (size_t index = 0; index < count; ++index) turn(index, 0);
  }
};

}  // namespace repjudge
