#pragma once

#include <filesystem>
#include <optional>

namespace repjudge {

enum class Format { json_lines, json, csv, tsv, xlsx, parquet };
enum class Packing { none, gzip, zstd };

// What a file's name says of it, in any letter case: "rows.jsonl.gz".
struct NamedFormat {
  std::optional<Format> format;
  Packing packing = Packing::none;
};
NamedFormat format_named(const std::filesystem::path& path);

constexpr const char* known_extensions = ".jsonl, .json, .csv, .tsv, .xlsx or .parquet";

}  // namespace repjudge
