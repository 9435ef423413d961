#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "grade/example.h"
#include "table/value.h"

namespace repjudge {

// The results of an unfinished run, in a hidden file beside its output. Each is sealed with a hash of the work's
// fingerprint, the row's examples and the result itself, so that one which is stale or damaged is simply not found.
class Journal {
 public:
  // Fails if another run is writing `output`.
  Journal(const std::filesystem::path& output, std::string fingerprint, bool fresh);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  // What an earlier run made of this row.
  std::optional<std::vector<Values>> find(uint64_t row, std::span<const Example> examples) const;

  // The bytes that record one result.
  std::string entry(uint64_t row, std::span<const Example> examples, const std::vector<Values>& outputs) const;
  // Threads may call it at once.
  void append(std::string_view entries);

  bool has_results() const { return has_results_; }
  // Call when the output is whole.
  void discard() { discarded_ = true; }

 private:
  void index_entries();
  std::string seal(std::span<const Example> examples, std::string_view result) const;

  File file_;
  std::string fingerprint_;
  uint64_t work_tag_;
  // Entries are in the order in which they finished, so this scratch file gives each row's offset without taking
  // memory.
  AtomicFile index_;
  uint64_t indexed_rows_ = 0;
  std::mutex appending_;
  std::atomic<bool> has_results_ = false;
  bool discarded_ = false;
};

// For the summary of a run that found `rows` in its journal.
std::string resumed_remark(uint64_t rows);

}  // namespace repjudge
