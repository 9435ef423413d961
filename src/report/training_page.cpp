#include "report/training_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "probe/probe_parts.h"
#include "report/plot.h"

namespace repjudge {
namespace {

Drawing layer_plot(const Diagnostics& diagnostics) {
  std::vector<Series> series;
  series.reserve(diagnostics.by_layer.size());
  for (const Curve& curve : diagnostics.by_layer) series.push_back({curve.name, curve.x, curve.y});
  return line_plot("Quality by layer and pooling", {"Layer"}, {diagnostics.layer_measure}, series);
}

Drawing learning_plot(const Curve& curve, const AspectCard& overall) {
  const auto baseline = std::ranges::find(overall.methods, overall.best_baseline, &MethodFigures::method);
  const double level = baseline->figures.at("auroc").value;
  return line_plot(
      "Learning curve", {"Training rows", 0}, {"AUROC"},
      {{"probe", curve.x, curve.y}, {baseline->method + ", with all rows", {0, curve.x.back()}, {level, level}, true}});
}

Drawing calibration_plot(const std::vector<CalibrationBin>& bins) {
  // A bin of a few rows is only noise.
  constexpr double fewest_rows = 5;
  Series probe{"probe"};
  for (const CalibrationBin& bin : bins) {
    if (bin.rows < fewest_rows) continue;
    probe.x.push_back(bin.mean_probability);
    probe.y.push_back(bin.pass_rate);
  }
  return line_plot("Calibration", {"Probability of passing", 0, 1}, {"Share that passed", 0, 1},
                   {probe, {"ideal", {0, 1}, {0, 1}, true}});
}

}  // namespace

std::string training_page(const Training& training) {
  const Card& card = training.probe->card;
  const Diagnostics& diagnostics = training.diagnostics;
  Page page("Probe " + training.probe->rubric.name);
  for (const std::string& finding : card.findings) page.paragraph(finding);
  page.table(probe_facts(*training.probe));

  page.heading("Held-out quality");
  page.paragraph(fmt::format(
      "Each row was graded by a probe that was fitted, chosen and calibrated without the row's question, in {} folds. "
      "Brackets hold 95% intervals, from resampling questions. F1 is weighted.",
      card.folds));
  page.table(aspect_table(card));
  if (card.aspects.size() > 1) {
    page.paragraph("The mean of the aspects:");
    page.table(method_table(card.overall));
  }
  page.figures({layer_plot(diagnostics), learning_plot(diagnostics.learning, card.overall)});
  page.paragraph(
      "These two plots use settings that were chosen on all rows, so read their shape and not their height.");

  for (size_t index = 0; index < card.aspects.size(); ++index) {
    const Diagnostics::OfAspect& plots = diagnostics.aspects[index];
    page.heading(card.aspects[index].name);
    page.table(method_table(card.aspects[index]));
    page.figures({count_matrix("Confusion matrix", "Label", "Probe's grade", plots.level_names, plots.confusion),
                  calibration_plot(plots.calibration)});
  }
  return page.html();
}

}  // namespace repjudge
