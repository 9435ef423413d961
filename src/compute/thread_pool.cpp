#include "compute/thread_pool.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <fstream>
#include <thread>
#include <utility>
#include <vector>

#include "base/fail.h"

namespace repjudge {
namespace {

constexpr int kMostThreads = 1024;

// Waking a sleeping thread costs about as much as a task, and the next loop usually comes sooner than this.
constexpr std::chrono::microseconds kSpinTime(200);

void wait_while_equal(const std::atomic<uint32_t>& value, uint32_t old) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (value.load() == old) {
    if (std::chrono::steady_clock::now() > deadline) value.wait(old);
  }
}

}  // namespace

int available_cores() {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : static_cast<int>(std::thread::hardware_concurrency());
  // "max 100000" when there is no quota, which fails to read as a number.
  if (double quota = 0, period = 0; std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period) {
    cores = std::min(cores, static_cast<int>(std::ceil(quota / period)));
  }
  return std::max(cores, 1);
}

class ThreadPool::Crew {
 public:
  explicit Crew(int size) : shares_(size) {
    try {
      for (int worker = 1; worker < size; ++worker) threads_.emplace_back([this, worker] { serve(worker); });
    } catch (const std::system_error& error) {
      dismiss();
      fail(ErrorKind::system, "cannot start {} threads: {}. Lower --threads.", size, error.what());
    }
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { dismiss(); }

  bool inherited() const { return process_ != getpid(); }

  void run(size_t count, const Task& task) {
    task_ = &task;
    for (size_t worker = 0; worker < shares_.size(); ++worker) {
      shares_[worker].next = count * worker / shares_.size();
      shares_[worker].end = count * (worker + 1) / shares_.size();
    }
    open_ = true;
    start_round();
    work(0);
    // Only workers that joined are awaited, so one that the system has set aside holds nobody up.
    open_ = false;
    while (const uint32_t busy = busy_.load()) wait_while_equal(busy_, busy);
    if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct alignas(64) Share {
    std::atomic<size_t> next = 0;
    size_t end = 0;
  };

  void start_round() {
    ++round_;
    round_.notify_all();
  }

  void dismiss() {
    dismissed_ = true;
    start_round();
    threads_.clear();
  }

  void serve(int worker) {
    for (uint32_t seen = 0; !dismissed_;) {
      wait_while_equal(round_, seen);
      seen = round_;
      ++busy_;
      if (open_) work(worker);
      if (--busy_ == 0) busy_.notify_one();
    }
  }

  void work(int worker) {
    try {
      for (size_t turn = 0; turn < shares_.size(); ++turn) {
        Share& share = shares_[(worker + turn) % shares_.size()];
        while (share.next.load(std::memory_order_relaxed) < share.end && !failed_) {
          if (const size_t index = share.next++; index < share.end) (*task_)(index, worker);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  const pid_t process_ = getpid();
  std::vector<Share> shares_;
  const Task* task_ = nullptr;
  std::exception_ptr failure_;
  std::atomic<bool> open_ = false, failed_ = false, dismissed_ = false;
  std::atomic<uint32_t> round_ = 0, busy_ = 0;
  std::vector<std::jthread> threads_;
};

ThreadPool::ThreadPool(std::optional<int64_t> threads) {
  if (threads && (*threads < 1 || *threads > kMostThreads)) {
    fail(ErrorKind::usage, "--threads is {}. Give a number from 1 to {}.", *threads, kMostThreads);
  }
  size_ = threads ? static_cast<int>(*threads) : available_cores();
}

// A forked child has none of its parent's threads, so it abandons their crew: joining them would never end.
ThreadPool::~ThreadPool() {
  if (crew_ && crew_->inherited()) std::ignore = crew_.release();
}

void ThreadPool::for_each(size_t count, const Task& task) {
  if (size_ == 1 || count <= 1) {
    for (size_t index = 0; index < count; ++index) task(index, 0);
    return;
  }
  if (crew_ && crew_->inherited()) std::ignore = crew_.release();
  if (!crew_) crew_ = std::make_unique<Crew>(size_);
  crew_->run(count, task);
}

}  // namespace repjudge
