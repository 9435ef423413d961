#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace repjudge {

// The files of rubrics/, probes/ and web/ that are linked into the program, by path: "rubrics/general.toml".
const std::map<std::string_view, std::string_view>& embedded_files();

std::optional<std::string_view> embedded_file(std::string_view path);

// Names without folder or extension, sorted: embedded_names("rubrics") gives "general", ...
std::vector<std::string> embedded_names(std::string_view folder);

}  // namespace repjudge
