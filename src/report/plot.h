#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/page.h"
#include "stats/estimate.h"

namespace repjudge {

struct Axis {
  std::string label;
  std::optional<double> low, high;  // Taken from the data where empty.
};

struct Series {
  std::string name;          // For the legend; may be empty.
  std::vector<double> x, y;  // Points that are not finite are left out.
  bool is_guide = false;     // Dashed and grey: a baseline, or the ideal.
};

Drawing line_plot(const std::string& title, const Axis& x, const Axis& y, const std::vector<Series>& series);

// `counts` are of evenly spaced values from one end of `x` to the other. A pass mark of NaN is not drawn.
Drawing histogram_plot(const std::string& title, const Axis& x, const std::vector<uint64_t>& counts, double pass_mark);

struct IntervalRow {
  std::string name;
  std::vector<Estimate> estimates;  // One for each entry of the legend.
};

Drawing interval_plot(const std::string& title, const Axis& x, const std::vector<std::string>& legend,
                      const std::vector<IntervalRow>& rows, double pass_mark);

// counts[row][column], each cell shaded by its share of its row. Rows and columns have the same names.
Drawing count_matrix(const std::string& title, const std::string& row_label, const std::string& column_label,
                     const std::vector<std::string>& names, const std::vector<std::vector<size_t>>& counts);

}  // namespace repjudge
