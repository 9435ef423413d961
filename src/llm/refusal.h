#pragma once

#include <optional>
#include <string>

#include "net/http.h"

namespace repjudge {

// Why a call brought no completion, and what to do about it.
struct Refusal {
  enum class Kind {
    // Retry.
    rate_limit,
    passing,
    unreachable,
    empty,
    // Fail this row, unless the request can be changed.
    too_long,
    this_row,
    rejected,  // The cause is unknown, so every row may meet it.
    // Stop the run.
    forbidden,  // Some models answer so to a parameter.
    fatal,
  };

  Kind kind;
  std::string message;
  std::string evidence;  // All that the server said, in lower case.
  std::optional<double> retry_after;
};

// Reads the body as well as the status. `key_advice` says what to do about a key that is refused.
Refusal sort_response(const HttpResponse& response, const std::string& key_advice);
Refusal sort_failure(const HttpError& error);

}  // namespace repjudge
