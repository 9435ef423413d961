// Seeds: tests/fuzz/seeds/rows*.json
#include "../support/scratch.h"
#include "table_round_trip.h"

// Only under the name .json is every layout tried.
void repjudge::fuzz(std::string_view input) {
  static const testing::Scratch scratch;
  expect_valid_rows(scratch.write("rows.json", input));
}
