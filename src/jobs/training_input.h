#pragma once

#include <string>
#include <vector>

#include "jobs/error_tally.h"
#include "jobs/example_reader.h"
#include "probe/training/training.h"
#include "repjudge/train.h"

namespace repjudge {

struct TrainingInput {
  TrainingSet set;
  ErrorTally unreadable;
  std::vector<std::string> remarks;
};

// Reads labelled rows, the output of `judge` or `review`, or pairs. A pair becomes two rows: the better answer passes,
// and the other fails.
TrainingInput read_training_input(TableReader& table, const ExampleReader& examples, const LabelOptions& options,
                                  Observer& observer);

}  // namespace repjudge
