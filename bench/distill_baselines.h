#pragma once

#include <memory>
#include <span>

#include "distill/roles.h"
#include "grade/example.h"

// Students that need no model, to run through the same cascade as the probe.
namespace repjudge {

// A ridge regression on the responses' words and pairs of words.
std::unique_ptr<Student> tf_idf_student(std::span<const Example> examples, uint64_t seed);
// The same on one number: the share of the reference's words that are in the response.
std::unique_ptr<Student> overlap_student(std::span<const Example> examples, uint64_t seed);
// The commoner verdict, for every row.
std::unique_ptr<Student> constant_student();

}  // namespace repjudge
