#include "report/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/utf8.h"
#include "base/wording.h"

namespace repjudge {
namespace {

// The drawing area within a figure, in pixels.
constexpr double left = 56, right = 340, top = 32, bottom = 242;
constexpr double figure_width = 360, legend_top = bottom + 56, legend_line = 16;

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array<std::string_view, 6> colours = {"var(--accent)", "var(--second)", "#009e73",
                                                     "#cc79a7",       "#e69f00",       "#56b4e9"};
constexpr std::string_view grey = "#8a919e";
constexpr std::string_view faint = R"(class="grid")", mark = R"(class="mark")";

std::string text_at(double x, double y, std::string_view anchor, std::string_view text, std::string_view more = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y, anchor, more,
                     escape_html(text));
}

std::string line_between(double x1, double y1, double x2, double y2, std::string_view stroke) {
  return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" {}/>)", x1, y1, x2, y2, stroke);
}

Drawing sheet(std::string_view title, std::string_view drawing, double width, double height) {
  return {fmt::format(R"(<svg width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" font-size="12">)"
                      "<title>{2}</title>{3}</svg>\n",
                      width, height, escape_html(title), drawing)};
}

Drawing framed(std::string_view title, std::string_view x_label, std::string_view y_label, const std::string& drawing,
               double height) {
  const double centre = (left + right) / 2;
  return sheet(title,
               text_at(centre, 18, "middle", title, R"(font-weight="bold")") +
                   text_at(centre, bottom + 34, "middle", x_label) +
                   text_at(-(top + bottom) / 2, 14, "middle", y_label, R"svg(transform="rotate(-90)")svg") + drawing,
               figure_width, height);
}

// An axis that starts and ends on round numbers.
class Ruler {
 public:
  Ruler(const Axis& axis, const std::vector<double>& values, double first_pixel, double last_pixel)
      : first_pixel_(first_pixel), last_pixel_(last_pixel) {
    const double low = axis.low.value_or(values.empty() ? 0 : std::ranges::min(values));
    double high = axis.high.value_or(values.empty() ? 1 : std::ranges::max(values));
    if (high - low < 1e-9) high = low + 1;
    const double rough = (high - low) / 6, power = std::pow(10, std::floor(std::log10(rough)));
    step_ = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    first_ = std::floor(low / step_ + 1e-9);
    last_ = std::ceil(high / step_ - 1e-9);
  }

  double pixel(double value) const {
    return std::lerp(first_pixel_, last_pixel_, (value / step_ - first_) / (last_ - first_));
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int tick = 0; tick <= last_ - first_; ++tick) values.push_back((first_ + tick) * step_);
    return values;
  }

 private:
  double first_pixel_, last_pixel_, step_, first_, last_;
};

bool is_drawn(const Series& series, size_t point) {
  return std::isfinite(series.x[point]) && std::isfinite(series.y[point]);
}

std::string columns(const Ruler& across, double foot) {
  std::string drawing;
  for (const double tick : across.ticks()) {
    drawing += line_between(across.pixel(tick), top, across.pixel(tick), foot, faint) +
               text_at(across.pixel(tick), foot + 16, "middle", fmt::format("{:g}", tick));
  }
  return drawing;
}

std::string grid(const Ruler& across, const Ruler& up) {
  std::string drawing = columns(across, bottom);
  for (const double tick : up.ticks()) {
    drawing += line_between(left, up.pixel(tick), right, up.pixel(tick), faint) +
               text_at(left - 6, up.pixel(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  return drawing;
}

}  // namespace

Drawing line_plot(const std::string& title, const Axis& x, const Axis& y, const std::vector<Series>& series) {
  std::vector<double> xs, ys;
  for (const Series& one : series) {
    for (size_t point = 0; point < one.x.size(); ++point) {
      if (!is_drawn(one, point)) continue;
      xs.push_back(one.x[point]);
      ys.push_back(one.y[point]);
    }
  }
  const Ruler across(x, xs, left, right), up(y, ys, bottom, top);

  std::string drawing = grid(across, up);
  size_t coloured = 0;
  double legend = legend_top;
  for (const Series& one : series) {
    const std::string_view colour = one.is_guide ? grey : colours[coloured++ % colours.size()];
    const std::string stroke =
        fmt::format(R"(stroke="{}" stroke-width="2"{})", colour, one.is_guide ? R"( stroke-dasharray="5 4")" : "");
    std::string path;
    for (size_t point = 0; point < one.x.size(); ++point) {
      if (!is_drawn(one, point)) continue;
      const double at_x = across.pixel(one.x[point]), at_y = up.pixel(one.y[point]);
      path += fmt::format("{:.1f},{:.1f} ", at_x, at_y);
      if (!one.is_guide)
        drawing += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"/>)", at_x, at_y, colour);
    }
    drawing += fmt::format(R"(<polyline points="{}" fill="none" {}/>)", path, stroke);
    if (one.name.empty()) continue;
    drawing +=
        line_between(left, legend - 4, left + 22, legend - 4, stroke) + text_at(left + 28, legend, "start", one.name);
    legend += legend_line;
  }
  return framed(title, x.label, y.label, drawing, legend - 8);
}

Drawing histogram_plot(const std::string& title, const Axis& x, const std::vector<uint64_t>& counts, double pass_mark) {
  const double step = (*x.high - *x.low) / (counts.size() - 1), inset = (right - left) / counts.size() / 2;
  const double rows = std::max<uint64_t>(1, std::reduce(counts.begin(), counts.end()));
  const Ruler across(x, {}, left + inset, right - inset),
      up({"", 0, 100 * std::ranges::max(counts) / rows}, {}, bottom, top);
  const double width = across.pixel(step) - across.pixel(0) - 1.5;
  std::string drawing = grid(across, up);
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    const double value = *x.low + bin * step, y = std::min(up.pixel(100 * counts[bin] / rows), bottom - 1);
    drawing += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>About {:.3g}: {}</title></rect>)",
        across.pixel(value) - width / 2, y, width, bottom - y, colours[0], value, counted(counts[bin], "row"));
  }
  if (!std::isnan(pass_mark))
    drawing += line_between(across.pixel(pass_mark), top, across.pixel(pass_mark), bottom, mark);
  return framed(title, x.label, "% of rows", drawing, legend_top - 8);
}

Drawing interval_plot(const std::string& title, const Axis& x, const std::vector<std::string>& legend,
                      const std::vector<IntervalRow>& rows, double pass_mark) {
  constexpr double width = 550, start = 150, end = width - 20, line_gap = 8;
  std::vector<double> ends;
  if (!std::isnan(pass_mark)) ends.push_back(pass_mark);
  for (const IntervalRow& row : rows) {
    for (const Estimate& estimate : row.estimates) {
      if (!std::isnan(estimate.value)) ends.insert(ends.end(), {estimate.low, estimate.high});
    }
  }
  const Ruler across(x, ends, start, end);
  const double row_height = 16 + line_gap * legend.size(), foot = top + row_height * rows.size();
  std::string drawing =
      text_at((start + end) / 2, 18, "middle", title, R"(font-weight="bold")") + columns(across, foot);
  if (!std::isnan(pass_mark))
    drawing += line_between(across.pixel(pass_mark), top, across.pixel(pass_mark), foot, mark);
  const auto dot = [](double at_x, double at_y, std::string_view colour) {
    return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"/>)", at_x, at_y, colour);
  };
  for (size_t row = 0; row < rows.size(); ++row) {
    const std::string& name = rows[row].name;
    const double middle = top + (row + 0.5) * row_height;
    // A character of several bytes is about as wide as two letters.
    drawing += text_at(start - 10, middle + 4, "end", shortened(name, name.size() > 2 * characters_in(name) ? 10 : 18));
    for (size_t i = 0; i < legend.size(); ++i) {
      const auto [value, low, high] = rows[row].estimates[i];
      if (std::isnan(value)) continue;
      const double y = middle + line_gap * (i - (legend.size() - 1) / 2.0);
      const std::string stroke = fmt::format(R"(stroke="{}" stroke-width="2")", colours[i]);
      drawing +=
          line_between(across.pixel(low), y, across.pixel(high), y, stroke) + dot(across.pixel(value), y, colours[i]);
    }
  }
  for (size_t i = 0; legend.size() > 1 && i < legend.size(); ++i) {
    drawing +=
        dot(start + 110 * i, foot + 34, colours[i]) + text_at(start + 110 * i + 10, foot + 38, "start", legend[i]);
  }
  return sheet(title, drawing, width, foot + 46);
}

Drawing count_matrix(const std::string& title, const std::string& row_label, const std::string& column_label,
                     const std::vector<std::string>& names, const std::vector<std::vector<size_t>>& counts) {
  const double width = (right - left) / names.size(), height = (bottom - top) / names.size();
  std::string drawing;
  for (size_t row = 0; row < names.size(); ++row) {
    const double y = top + row * height;
    drawing += text_at(left - 6, y + height / 2 + 4, "end", names[row]) +
               text_at(left + (row + 0.5) * width, bottom + 16, "middle", names[row]);
    const double total = std::max<size_t>(1, std::reduce(counts[row].begin(), counts[row].end()));
    for (size_t column = 0; column < names.size(); ++column) {
      const double x = left + column * width, share = counts[row][column] / total;
      drawing += fmt::format(
          R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" fill-opacity="{:.2f}" class="cell"/>)",
          x, y, width, height, colours[0], 0.04 + 0.96 * share);
      drawing += text_at(x + width / 2, y + height / 2 + 4, "middle", std::to_string(counts[row][column]),
                         share > 0.6 ? R"(class="inverse")" : "");
    }
  }
  return framed(title, column_label, row_label, drawing, legend_top - 8);
}

}  // namespace repjudge
