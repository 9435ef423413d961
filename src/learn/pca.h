#pragma once

#include <vector>

#include "learn/matrix.h"

namespace repjudge {

struct Components {
  Matrix directions;  // [component][feature], of unit length, by falling variance. Zeros past the data's rank.
  std::vector<float> variances;
};

// The leading principal components of rows that are already centred. Like any randomised PCA it is exact where the
// variances fall away, and where they are nearly equal it may mix neighbours.
Components principal_components(const Matrix& centred, size_t count, Workers workers = {});

}  // namespace repjudge
