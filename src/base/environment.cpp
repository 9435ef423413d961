#include "base/environment.h"

#include <cstdlib>

#include "base/fail.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;

fs::path xdg_folder(const char* variable, std::string_view under_home) {
  if (const auto folder = environment_variable(variable)) return fs::path(*folder) / "repjudge";
  if (const auto home = environment_variable("HOME")) return fs::path(*home) / under_home / "repjudge";
  fail(ErrorKind::system, "HOME is not set. Set REPJUDGE_HOME to a folder for repjudge's own files.");
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

fs::path make_private_folder(const fs::path& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) {
    fail(ErrorKind::system, "cannot make the folder {}: {}. Set REPJUDGE_HOME to a folder you can write.",
         path.string(), error.message());
  }
  return path;
}

fs::path cache_folder(std::string_view name) {
  const auto home = environment_variable("REPJUDGE_HOME");
  return make_private_folder((home ? fs::path(*home) / "cache" : xdg_folder("XDG_CACHE_HOME", ".cache")) / name);
}

fs::path data_folder() {
  const auto home = environment_variable("REPJUDGE_HOME");
  return home ? fs::path(*home) : xdg_folder("XDG_DATA_HOME", ".local/share");
}

}  // namespace repjudge
