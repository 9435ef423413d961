// Seeds: tests/fuzz/seeds/*.csv
#include "table_round_trip.h"

void repjudge::fuzz(std::string_view input) {
  MemoryFile memory;
  memory.file().write(input);
  expect_valid_rows(memory.path());
}
