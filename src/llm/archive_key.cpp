#include "llm/archive_key.h"

#include "base/hash.h"
#include "llm/wire.h"

namespace repjudge {

// It is of the request as intended, so a rerun need not learn the model's quirks again to find its replies.
std::string archive_key(const Endpoint& endpoint, const ChatRequest& request, bool enlarged) {
  const std::string intended = request_body(endpoint, request, request.max_tokens, 0);
  return fingerprint_of({endpoint.address, intended, std::to_string(request.sample), enlarged ? "enlarged" : ""});
}

}  // namespace repjudge
