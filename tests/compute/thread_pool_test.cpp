#include "compute/thread_pool.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>
#include <vector>

namespace repjudge {
namespace {

bool visits_each_once(ThreadPool& pool, size_t count) {
  std::vector<std::atomic<int>> visits(count);
  pool.for_each(count, [&](size_t index, int worker) { visits[index] += worker < pool.size() ? 1 : 2; });
  for (const auto& visited : visits) {
    if (visited != 1) return false;
  }
  return true;
}

TEST(ThreadPool, VisitsEachIndexOnce) {
  for (const int threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    for (size_t count = 0; count < 300; ++count) ASSERT_TRUE(visits_each_once(pool, count));
  }
}

TEST(ThreadPool, PassesOnAnExceptionAndGoesOn) {
  ThreadPool pool(3);
  const auto fail_once = [](size_t index, int /*worker*/) {
    if (index == 90) throw std::runtime_error("turn 90");
  };
  EXPECT_THROW(pool.for_each(100, fail_once), std::runtime_error);
  EXPECT_TRUE(visits_each_once(pool, 100));
}

TEST(ThreadPool, WorksInAForkedChild) {
  ThreadPool pool(3);
  ASSERT_TRUE(visits_each_once(pool, 100));
  const pid_t child = fork();
  if (child == 0) _exit(visits_each_once(pool, 100) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace repjudge
