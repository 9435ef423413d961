#pragma once

#include <memory>
#include <string>

#include "repjudge/observer.h"
#include "review/desk.h"

namespace repjudge {

// Serves the review page on the loopback address, under a secret path.
class ReviewServer {
 public:
  // Port 0 takes any that is free.
  ReviewServer(Desk& desk, int port);
  ~ReviewServer();

  const std::string& url() const;
  // Returns when the person finishes or the run is cancelled. After that the desk is not touched.
  void wait(Observer& observer);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace repjudge
