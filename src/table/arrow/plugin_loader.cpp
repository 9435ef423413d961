#include <dlfcn.h>

#include <filesystem>

#include "base/fail.h"
#include "table/arrow/parquet.h"

namespace repjudge {
namespace {

const ParquetPlugin* load_plugin() {
  std::error_code ignored;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  std::string cause = fmt::format("repjudge_parquet.so is not in {}", folder.string());
  for (const auto& path : {folder / "repjudge_parquet.so", folder / "../lib/repjudge/repjudge_parquet.so"}) {
    if (folder.empty() || !std::filesystem::exists(path, ignored)) continue;
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (void* plugin = library ? dlsym(library, REPJUDGE_PARQUET_PLUGIN) : nullptr)
      return static_cast<ParquetPlugin*>(plugin);
    cause = dlerror();
  }
  fail(ErrorKind::system,
       "Parquet needs repjudge's plug-in: {}. Build it with `make`, or give CMake -DREPJUDGE_PYTHON=PATH, naming a "
       "Python that has pyarrow. Other formats work without it.",
       cause);
}

}  // namespace

const ParquetPlugin& parquet_plugin() {
  static const ParquetPlugin* plugin = load_plugin();
  return *plugin;
}

}  // namespace repjudge
