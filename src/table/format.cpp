#include "table/format.h"

#include <map>

#include "table/text.h"

namespace repjudge {

NamedFormat format_named(const std::filesystem::path& path) {
  static const std::map<std::string, Packing> packings = {
      {".gz", Packing::gzip}, {".gzip", Packing::gzip}, {".zst", Packing::zstd}, {".zstd", Packing::zstd}};
  static const std::map<std::string, Format> formats = {{".jsonl", Format::json_lines}, {".ndjson", Format::json_lines},
                                                        {".json", Format::json},        {".csv", Format::csv},
                                                        {".tsv", Format::tsv},          {".xlsx", Format::xlsx},
                                                        {".parquet", Format::parquet},  {".pq", Format::parquet}};

  NamedFormat named;
  std::filesystem::path name = folded(path.filename().string());
  if (const auto packing = packings.find(name.extension()); packing != packings.end()) {
    named.packing = packing->second;
    name = name.stem();
  }
  if (const auto format = formats.find(name.extension()); format != formats.end()) named.format = format->second;
  return named;
}

}  // namespace repjudge
