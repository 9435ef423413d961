#pragma once

#include <string>

#include "repjudge/option.h"

namespace repjudge {

// The options' present values as a JSON object, by name.
std::string options_json(const OptionList& options);

template <class Options>
std::string record_of(Options options) {
  OptionList list;
  options.declare(list);
  return options_json(list);
}

}  // namespace repjudge
