#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "table/table_reader.h"

namespace repjudge {

// A table of JSON objects, whose text must outlast it. Fails at the first that is no valid object.
std::unique_ptr<TableReader> json_rows(std::string name, std::span<const std::string_view> rows);

}  // namespace repjudge
