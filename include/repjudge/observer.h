#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "repjudge/error.h"

namespace repjudge {

struct Progress {
  std::string_view task;  // "Scoring", "Downloading model.safetensors"
  std::string_view unit;  // "rows", "bytes"
  uint64_t done = 0;
  std::optional<uint64_t> total;  // May be an estimate. The task is over when `done` reaches it.
};

// How running work reaches its front; nothing below the fronts prints. Any thread may call it. This base is silent.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void progress(const Progress& /*progress*/) {}
  // Something the user should know now, not in the summary: a wait, an expected cost, an address to open.
  virtual void notice(std::string_view /*message*/) {}
  // Text that is the verb's result and not rows, such as a rubric or a prompt. It belongs on standard output.
  virtual void print(std::string_view /*text*/) {}
  // Set when print() goes to a terminal, where a person reads it.
  virtual std::optional<int> terminal_width() { return std::nullopt; }
  // Whether print() may hold ANSI colours.
  virtual bool shows_colour() { return false; }
  virtual bool cancelled() { return false; }

  void stop_if_cancelled() {
    if (cancelled()) throw Error(ErrorKind::cancelled, "stopped");
  }
};

}  // namespace repjudge
