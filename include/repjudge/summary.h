#pragma once

#include <string>
#include <vector>

namespace repjudge {

// The values are the command's exit codes.
enum class Outcome { done = 0, some_unscored = 3, gate_failed = 4, gate_undecided = 5 };

// What a verb reports when it ends.
struct Summary {
  Outcome outcome = Outcome::done;
  std::vector<std::string> lines;  // For people.
  std::string json = "{}";         // The same facts for programs, as one object.
};

}  // namespace repjudge
