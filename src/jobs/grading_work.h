#pragma once

#include <memory>

#include "jobs/job_loop.h"

namespace repjudge {

// What run_grading does to each row, for rows that come from no file.
std::unique_ptr<RowWork> grading_work(Grader& grader, bool all_turns);

}  // namespace repjudge
