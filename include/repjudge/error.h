#pragma once

#include <stdexcept>
#include <string>

namespace repjudge {

// Each front maps these to its own terms: an exit code, an exception class, an HTTP status.
enum class ErrorKind {
  usage,      // The options are wrong or incomplete.
  input,      // A file of the user's cannot be used as it is.
  model,      // A checkpoint, tokenizer or probe is damaged or unsupported.
  system,     // The disk, memory or a device failed.
  remote,     // A hub or an LLM endpoint failed.
  cancelled,  // The user stopped the run.
};

// The message says where, what, and what to do.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace repjudge
