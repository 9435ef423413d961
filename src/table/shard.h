#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "table/row_batch.h"

namespace repjudge {

// Every count-th row, starting at row `first`.
struct Shard {
  uint64_t first = 0, count = 1;

  uint64_t share_of(uint64_t rows) const { return rows / count + (rows % count > first); }
};

// "I/N". Shard N is shard 0, so that counting from 0 and from 1 both cover every row once. Empty text is all rows.
Shard parse_shard(std::string_view text);

// Null if the shard has none of these rows.
std::unique_ptr<RowBatch> take_share(std::unique_ptr<RowBatch> batch, Shard shard);

}  // namespace repjudge
