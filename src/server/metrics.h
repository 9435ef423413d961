#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace repjudge::server {

// The server's counts. Threads may share them.
class Metrics {
 public:
  struct Work {
    uint64_t batches = 0, rows = 0, unscored = 0, tokens = 0;
  };

  // `path` is one of a fixed few, so that clients cannot make new series.
  void count_request(std::string_view path, int status);
  void time_scoring(double seconds);
  void count_work(const std::string& probe, const Work& work);

  uint64_t requests() const;
  uint64_t rows() const;
  // In Prometheus' text format, version 0.0.4.
  std::string text(uint64_t queued_tokens) const;

 private:
  static constexpr std::array kBucketSeconds = {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0};

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, int>, uint64_t> requests_;
  std::map<std::string, Work> work_;
  std::array<uint64_t, kBucketSeconds.size()> within_{};
  uint64_t timed_ = 0;
  double seconds_ = 0;
};

}  // namespace repjudge::server
