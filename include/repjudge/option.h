#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace repjudge {

// One option of a verb. Flags, help, Python keywords and the archive's record all come from this declaration.
struct Option {
  using Target = std::variant<bool*, int64_t*, double*, std::string*, std::optional<int64_t>*, std::optional<double>*,
                              std::vector<std::string>*>;

  std::string name;  // "base-url" is --base-url, and base_url in Python.
  Target target;     // What it holds before parsing is the default. A vector is a repeatable option.
  std::string help;
  std::string value_name;  // "FILE", "COL"
  std::vector<std::string> choices;
  char letter = 0;
  bool positional = false;
  bool required = false;
  bool comma_separated = false;  // A vector that also takes "a,b".
};

using OptionList = std::vector<Option>;

}  // namespace repjudge
