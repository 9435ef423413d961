#include "base/plugin.h"
#include "table/arrow/parquet.h"

namespace repjudge {

const ParquetPlugin& parquet_plugin() {
  static const void* plugin = plugin_symbol("parquet", REPJUDGE_PARQUET_PLUGIN, "Parquet needs repjudge's plug-in",
                                            "Build it with `make`, or give CMake -DREPJUDGE_PYTHON=PATH, naming a "
                                            "Python that has pyarrow. Other formats work "
                                            "without it.");
  return *static_cast<const ParquetPlugin*>(plugin);
}

}  // namespace repjudge
