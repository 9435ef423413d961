#pragma once

#include <functional>
#include <span>
#include <vector>

namespace repjudge {

// Returns the loss at `parameters`, and fills `gradient`.
using Objective = std::function<double(std::span<const double> parameters, std::span<double> gradient)>;

struct Stopping {
  double gradient;  // Enough once no part of the gradient is larger.
  int iterations;
};

// L-BFGS. It also stops where rounding lets it get no lower.
std::vector<double> minimize(const Objective& objective, std::vector<double> start, Stopping stopping);

}  // namespace repjudge
