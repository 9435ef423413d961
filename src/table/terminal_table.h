#pragma once

#include <memory>

#include "table/destination.h"

namespace repjudge {

// For a person to read: the columns that matter most, cut to fit, with control characters made harmless.
std::unique_ptr<TableWriter> write_terminal_table(const Destination& destination, int width);

}  // namespace repjudge
