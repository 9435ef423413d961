#pragma once

#include <cstdint>

namespace repjudge {

struct Patience {
  int64_t retries;
  double timeout_seconds;  // For a whole call, since servers send blank lines to keep a connection alive.
};

}  // namespace repjudge
