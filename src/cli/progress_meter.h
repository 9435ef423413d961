#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "repjudge/observer.h"

namespace repjudge {

// Follows one task at a time, and words its progress with the recent rate and the time left.
class ProgressMeter {
 public:
  using Clock = std::chrono::steady_clock;

  void record(const Progress& progress, Clock::time_point now);
  // For a terminal: at most `width` characters, with a bar if there is room.
  std::string bar_line(const Progress& progress, Clock::time_point now, int width) const;
  std::string plain_line(const Progress& progress, Clock::time_point now) const;

 private:
  struct Sample {
    Clock::time_point time;
    uint64_t done;
  };

  std::string figures(const Progress& progress, Clock::time_point now) const;

  std::string task_;
  std::deque<Sample> samples_;
};

}  // namespace repjudge
