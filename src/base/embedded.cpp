#include "base/embedded.h"

#include <algorithm>
#include <filesystem>

namespace repjudge {

std::optional<std::string_view> embedded_file(std::string_view path) {
  const auto found = embedded_files().find(path);
  if (found == embedded_files().end()) return std::nullopt;
  return found->second;
}

std::vector<std::string> embedded_names(std::string_view folder) {
  std::vector<std::string> names;
  for (const auto& [name, content] : embedded_files()) {
    const std::filesystem::path path(name);
    if (path.parent_path() == folder) names.push_back(path.stem());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace repjudge
