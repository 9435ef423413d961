#pragma once

#include <span>

namespace repjudge {

// The one-sided p-value of the paired permutation test: the chance of a sum as high as that of `differences` if each
// were as likely to have the other sign. It is exact, with differences rounded to 1/840 of the largest. Time
// grows with the square of their number, which suits some hundreds.
double paired_p_value(std::span<const double> differences);

}  // namespace repjudge
