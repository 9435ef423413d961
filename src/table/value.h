#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace repjudge {

enum class ColumnType { boolean, integer, number, text, text_list };

// A column that a verb adds.
struct Column {
  std::string name;
  ColumnType type;
  bool replaces = false;  // An input column of this name is overwritten in its place, and not refused.
};

// One of its cells. The monostate is null.
using Value = std::variant<std::monostate, bool, int64_t, double, std::string, std::vector<std::string>>;

// A row's added cells, one for each added column.
using Values = std::vector<Value>;

}  // namespace repjudge
