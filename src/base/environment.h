#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace repjudge {

// An empty variable counts as unset.
std::optional<std::string> environment_variable(const char* name);

// Makes a folder for users' text, which only its owner may enter, unless it exists.
std::filesystem::path make_private_folder(const std::filesystem::path& path);

// A folder for what can be computed again, made on demand: under REPJUDGE_HOME/cache, or the XDG cache folder.
std::filesystem::path cache_folder(std::string_view name);

// The folder for what cannot be, such as the archive: REPJUDGE_HOME, or under the XDG data folder. It may not exist.
std::filesystem::path data_folder();

}  // namespace repjudge
