#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

#include "llm/endpoint.h"

namespace repjudge {

// Decides when an endpoint's next request may start. It keeps to the stated limits. When the server reports a rate
// limit, all requests pause and half as many run at once; each answer then widens that window again.
class Throttle {
 public:
  using Clock = std::chrono::steady_clock;

  // A place among the requests in flight, held while this lasts.
  class Slot {
   public:
    // Waits, calling `check` now and then so that it can throw.
    Slot(Throttle& throttle, double tokens, const std::function<void()>& check);
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot();

    Clock::time_point started() const { return started_; }

   private:
    Throttle& throttle_;
    Clock::time_point started_;
  };

  struct Pause {
    double seconds;
    int in_a_row;  // With no answer in between.
  };

  explicit Throttle(const Limits& limits);

  void answered();
  // Empty if the request was already in flight when the last pause began, and so tells nothing new.
  std::optional<Pause> rate_limited(const Slot& slot, std::optional<double> retry_after);

 private:
  Limits limits_;
  std::mutex mutex_;
  std::condition_variable freed_;
  double window_;
  int in_flight_ = 0;
  int pauses_in_a_row_ = 0;
  Clock::time_point next_start_, last_pause_;
};

// How long to wait after that many failures: it doubles from half a second to half a minute, less some jitter.
double backoff_seconds(int failures);

Throttle::Clock::time_point seconds_from_now(double seconds);

inline constexpr std::chrono::milliseconds check_interval{100};

}  // namespace repjudge
