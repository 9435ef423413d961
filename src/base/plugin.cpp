#include "base/plugin.h"

#include <dlfcn.h>

#include <filesystem>
#include <map>

#include "base/environment.h"
#include "base/fail.h"

namespace repjudge {
namespace {

std::string host_folder;
std::map<std::string, std::function<void*()>> providers;

}  // namespace

void set_plugin_folder(const std::string& folder) { host_folder = folder; }

void provide_plugin(const std::string& symbol, std::function<void*()> provider) {
  providers[symbol] = std::move(provider);
}

void* plugin_symbol(std::string_view name, const char* symbol, std::string_view need, std::string_view remedy) {
  if (const auto provider = providers.find(symbol); provider != providers.end()) return provider->second();
  namespace fs = std::filesystem;
  const std::string file = fmt::format("repjudge_{}.so", name);
  std::error_code ignored;
  fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  if (fs::exists(folder / "../lib/repjudge" / file, ignored)) folder /= "../lib/repjudge";
  if (!host_folder.empty()) folder = host_folder;
  if (const auto chosen = environment_variable("REPJUDGE_PLUGINS")) folder = *chosen;

  // With no folder, "/" keeps dlopen from searching elsewhere.
  void* library = dlopen((folder.string() + "/" + file).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (void* found = library != nullptr ? dlsym(library, symbol) : nullptr) return found;
  fail(ErrorKind::system, "{}: {}. {}", need, dlerror(), remedy);
}

}  // namespace repjudge
