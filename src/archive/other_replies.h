#pragma once

#include <memory>
#include <string>

#include "archive/run_log.h"

namespace repjudge {

// The replies that came to the archive by other work than this run's, which is to say by runs of another identity.
class OtherReplies {
 public:
  explicit OtherReplies(const RunLog& run);
  ~OtherReplies();

  bool contains(const std::string& key);

 private:
  struct State;
  const RunLog& run_;
  std::unique_ptr<State> state_;
};

}  // namespace repjudge
