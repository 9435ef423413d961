#pragma once

namespace repjudge {

// A figure and its 95% interval. NaN where the data do not define one.
struct Estimate {
  double value;
  double low;
  double high;
};

}  // namespace repjudge
