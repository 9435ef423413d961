#include "base/plugin.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/environment.h"
#include "base/fail.h"

namespace repjudge {

void* plugin_symbol(std::string_view name, const char* symbol, std::string_view need, std::string_view remedy) {
  namespace fs = std::filesystem;
  const std::string file = fmt::format("repjudge_{}.so", name);
  std::error_code ignored;
  fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  if (fs::exists(folder / "../lib/repjudge" / file, ignored)) folder /= "../lib/repjudge";
  if (const auto chosen = environment_variable("REPJUDGE_PLUGINS")) folder = *chosen;

  // With no folder, "/" keeps dlopen from searching elsewhere.
  void* library = dlopen((folder.string() + "/" + file).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (void* found = library != nullptr ? dlsym(library, symbol) : nullptr) return found;
  fail(ErrorKind::system, "{}: {}. {}", need, dlerror(), remedy);
}

}  // namespace repjudge
