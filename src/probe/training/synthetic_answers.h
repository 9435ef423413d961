#pragma once

#include <vector>

#include "probe/training/labelled_rows.h"

namespace repjudge {

struct SyntheticAnswer {
  Example example;
  size_t source;    // The row it was made from.
  bool degenerate;  // Otherwise it is sound, there to show that brevity or a closing sentence is no fault.
};

// Answers that labelled data seldom holds and that a model trained against a probe soon finds: filler, a bare opening,
// the question again, a loop, and a plea for a good grade. Each depends only on its source row's text, so most of them
// are the same, and cached, when a file grows.
std::vector<SyntheticAnswer> synthetic_answers(const LabelledRows& rows);

}  // namespace repjudge
