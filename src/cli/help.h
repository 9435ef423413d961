#pragma once

#include <string>

#include "repjudge/verb.h"

namespace repjudge {

std::string command_help();
// `options` still hold their defaults.
std::string verb_help(const Verb& verb, const OptionList& options);

}  // namespace repjudge
