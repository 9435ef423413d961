#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace repjudge {

struct CallTotals {
  int64_t calls = 0;
  int64_t prompt_tokens = 0, completion_tokens = 0;
  double seconds = 0;  // Summed over calls, however many ran at once.
};

// What a run has asked of one endpoint.
struct Usage {
  CallTotals sent;      // Calls that brought a completion, and so were paid for.
  CallTotals replayed;  // From the archive.
  int64_t refused = 0;  // Attempts that brought none.
  std::set<std::string> models_returned;
  std::set<std::string> adaptations;
};

}  // namespace repjudge
