#pragma once

#include <string>
#include <vector>

#include "repjudge/verb.h"

namespace repjudge {

const Verb& verb_named(const std::string& name);

// The whole command, given the words after its name. It takes over the process's signals, and returns the exit code.
int command_main(const std::vector<std::string>& words);

}  // namespace repjudge
