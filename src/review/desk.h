#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "review/ledger.h"

namespace repjudge {

struct QueuedRow {
  Pick pick;
  GradedRow row;
};

// What the review page may see and do, in JSON. A request that makes no sense is a usage Error.
class Desk {
 public:
  Desk(std::string title, const Standard& standard, std::vector<QueuedRow> queue, uint64_t seed, Ledger& ledger)
      : title_(std::move(title)), standard_(standard), queue_(std::move(queue)), seed_(seed), ledger_(ledger) {}

  // The rubric, and which rows are done.
  std::string overview() const;
  // A row of the random part comes with nothing of the machine's until a person has graded it.
  std::string row(std::string_view request) const;
  std::string decide(std::string_view request);
  std::string undo();

 private:
  bool is_done(const QueuedRow& queued) const;

  std::string title_;
  const Standard& standard_;
  std::vector<QueuedRow> queue_;
  uint64_t seed_;
  Ledger& ledger_;
};

}  // namespace repjudge
