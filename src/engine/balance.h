#pragma once

#include <span>
#include <vector>

#include "compute/matrix_product.h"

namespace repjudge {

// Moves half of each channel's usual size, as seen in a norm's input `sample`, out of the norm's `gain`. Returns the
// factors to put into the next weights' columns, as many as `gain` has. The product is unchanged, but a few
// always-large channels no longer magnify the weights' rounding.
std::vector<float> balance_gain(MatrixView<const float> sample, std::span<float> gain);

}  // namespace repjudge
