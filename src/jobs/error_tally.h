#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "table/row_batch.h"

namespace repjudge {

// Counts why rows failed, in bounded memory. Messages that differ only in their numbers are one kind.
class ErrorTally {
 public:
  void add(std::string_view message, const RowBatch& batch, size_t row);

  uint64_t count() const { return count_; }
  // The commonest kinds, indented for a summary.
  std::vector<std::string> lines() const;
  // The same as an array of {"error", "rows", "first_at"}.
  nlohmann::ordered_json json() const;

 private:
  struct Kind {
    std::string first_message, first_location;
    uint64_t rows = 0;
  };

  std::vector<Kind> commonest() const;

  std::map<std::string, Kind> kinds_;
  uint64_t count_ = 0;
};

}  // namespace repjudge
