#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace repjudge {

// An empty variable counts as unset.
std::optional<std::string> environment_variable(const char* name);

// A folder for what can be computed again, made on demand: under REPJUDGE_HOME/cache, or the XDG cache folder.
std::filesystem::path cache_folder(std::string_view name);

// The folder for what cannot be, such as the archive: REPJUDGE_HOME, or under the XDG data folder.
std::filesystem::path data_folder();

}  // namespace repjudge
