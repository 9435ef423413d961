#pragma once

#include <string>

#include "distill/cascade.h"
#include "jobs/llm_teacher.h"
#include "repjudge/summary.h"

namespace repjudge {

// What the run will cost at least and at most, and whether its sample can certify anything.
void add_expected_cost(Summary& summary, const CascadePlan& plan, const LlmTeacher& teacher);

// Who graded the rows, the guarantee, the agreement and the savings.
void add_cascade_outcome(Summary& summary, const CascadePlan& plan, const CascadeResult& result,
                         const LlmTeacher& teacher);

}  // namespace repjudge
