#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "repjudge/error.h"

namespace repjudge {

// A symbol of repjudge_NAME.so, which stays loaded. The file is in the folder that REPJUDGE_PLUGINS names, or else
// beside the program or in its ../lib/repjudge. Failing that, the error is `need`, the cause, then `remedy`.
void* plugin_symbol(std::string_view name, const char* symbol, std::string_view need, std::string_view remedy);

// For a host program, such as Python, to call before any work: where its plug-ins are, and one that it plays itself.
void set_plugin_folder(const std::string& folder);
void provide_plugin(const std::string& symbol, std::function<void*()> provider);

}  // namespace repjudge
