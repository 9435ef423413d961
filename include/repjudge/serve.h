#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "repjudge/common_options.h"
#include "repjudge/defaults.h"
#include "repjudge/observer.h"
#include "repjudge/summary.h"

namespace repjudge {

struct ServeOptions {
  std::vector<std::string> probes = {std::string(default_probe)};
  std::string host = "127.0.0.1";
  int64_t port = 8080;
  int64_t batch_tokens = 8192;
  int64_t queue_tokens = 262144;
  int64_t max_body_bytes = 4 << 20;
  std::string backbone;
  bool explain = false;
  ColumnOptions columns;
  ComputeOptions compute;

  void declare(OptionList& options);
};

// Scores rows over HTTP until it is cancelled, then finishes the requests that it has.
Summary serve(const ServeOptions& options, Observer& observer);

}  // namespace repjudge
