#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "repjudge/option.h"

namespace repjudge {

// Where rows come from.
struct InputOptions {
  std::vector<std::string> paths;  // Files, folders, or "-" for standard input.
  std::string encoding;
  std::string sheet;
  std::optional<int64_t> limit;
  std::string shard;  // "I/N"

  void declare(OptionList& options);
  // All but `paths`, for a verb that names its inputs in its own way.
  void declare_reading(OptionList& options);
};

// Which columns hold the example. An empty name is found among the usual ones.
struct ColumnOptions {
  std::string question, response, reference, context, id;
  std::string turns = "last";
  bool keep_thinking = false;

  void declare(OptionList& options);
};

// Where rows go.
struct OutputOptions {
  std::string path;  // Empty for standard output.
  std::string prefix;
  bool raw_csv = false;
  bool fresh = false;

  void declare(OptionList& options);
  // Only `path` and `raw_csv`, for a verb that adds no columns.
  void declare_file(OptionList& options);
};

// How the backbone runs.
struct ComputeOptions {
  std::string dtype = "auto";
  std::string device = "cpu";
  std::optional<int64_t> threads;

  void declare(OptionList& options);
};

}  // namespace repjudge
