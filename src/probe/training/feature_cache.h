#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "probe/backbone.h"

namespace repjudge {

// Changes whenever the same row could get a different reading.
std::string fingerprint_of_readings(const Backbone& backbone, const ReadingPlan& plan);

// The readings of some rows, kept on disk and shared with other runs. One file holds one backbone, arithmetic and plan,
// as records of equal size that are only ever appended: a hash of the row's text, the floats, and a checksum.
class CachedReadings {
 public:
  // Reads the rows that the cache lacks, or all if `fresh`. `task` labels the progress.
  CachedReadings(Backbone& backbone, const ReadingPlan& plan, std::span<const Example* const> examples, bool fresh,
                 std::string_view task, Observer& observer);

  // Threads may call it at once.
  Reading at(size_t row) const;
  // How many rows were found in the cache.
  size_t found() const { return found_; }

 private:
  size_t record_size() const;
  bool is_intact(uint64_t offset) const;
  uint64_t append(std::string_view key, const Reading& reading);

  File file_;
  Reading blank_;  // Of the right shape.
  std::vector<uint64_t> offsets_;
  size_t found_ = 0;
};

}  // namespace repjudge
