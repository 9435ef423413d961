#include "llm/throttle.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace repjudge {

Throttle::Slot::Slot(Throttle& throttle, double tokens, const std::function<void()>& check) : throttle_(throttle) {
  std::unique_lock lock(throttle.mutex_);
  while (true) {
    check();
    started_ = Clock::now();
    const bool room = throttle.in_flight_ < static_cast<int>(throttle.window_);
    if (room && started_ >= throttle.next_start_) break;
    const auto next_check = started_ + check_interval;
    throttle.freed_.wait_until(lock, room ? std::min(throttle.next_start_, next_check) : next_check);
  }
  ++throttle.in_flight_;
  const Limits& limits = throttle.limits_;
  const double minutes = std::max(limits.requests_per_minute ? 1 / *limits.requests_per_minute : 0,
                                  limits.tokens_per_minute ? tokens / *limits.tokens_per_minute : 0);
  if (minutes > 0) throttle.next_start_ = seconds_from_now(60 * minutes);
}

Throttle::Slot::~Slot() {
  const std::lock_guard lock(throttle_.mutex_);
  --throttle_.in_flight_;
  throttle_.freed_.notify_one();
}

Throttle::Throttle(const Limits& limits) : limits_(limits), window_(static_cast<double>(limits.concurrency)) {}

void Throttle::answered() {
  const std::lock_guard lock(mutex_);
  pauses_in_a_row_ = 0;
  // One more request each round, or 5% more when that is faster.
  window_ = std::min(window_ + std::max(1 / window_, 0.05), static_cast<double>(limits_.concurrency));
}

std::optional<Throttle::Pause> Throttle::rate_limited(const Slot& slot, std::optional<double> retry_after) {
  const std::lock_guard lock(mutex_);
  if (slot.started() < last_pause_) {
    next_start_ = std::max(next_start_, seconds_from_now(retry_after.value_or(0)));
    return std::nullopt;
  }
  last_pause_ = Clock::now();
  window_ = std::max(1.0, window_ / 2);
  const bool first = ++pauses_in_a_row_ == 1;
  const double seconds =
      first && retry_after ? *retry_after : std::max(retry_after.value_or(0), backoff_seconds(pauses_in_a_row_));
  next_start_ = std::max(next_start_, seconds_from_now(seconds));
  return Pause{seconds, pauses_in_a_row_};
}

double backoff_seconds(int failures) {
  Random jitter(Throttle::Clock::now().time_since_epoch().count());
  return std::min(std::ldexp(0.25, failures), 30.0) * (1 - jitter.uniform() / 4);
}

Throttle::Clock::time_point seconds_from_now(double seconds) {
  const std::chrono::duration<double> wait(seconds);
  return Throttle::Clock::now() + std::chrono::duration_cast<Throttle::Clock::duration>(wait);
}

}  // namespace repjudge
