#include "jobs/label_scales.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "jobs/label_reading.h"

namespace repjudge {
namespace {

bool holds(const Scale& scale, const LabelRange& range) {
  return !range.least || (range.least->label >= scale.low && range.most->label <= scale.high);
}

Scale scale_named(const std::string& text, bool has_pass) {
  Scale scale;
  const char* const end = text.data() + text.size();
  const auto low = std::from_chars(text.data(), end, scale.low);
  const auto high = std::from_chars(std::min(low.ptr + 1, end), end, scale.high);
  constexpr int largest = 1'000'000;
  if (low.ec != std::errc() || high.ec != std::errc() || high.ptr != end || (*low.ptr != '-' && *low.ptr != ',') ||
      scale.low >= scale.high || scale.low < -largest || scale.high > largest) {
    fail(ErrorKind::usage, "--scale {}: give the lowest and the highest level as whole numbers, such as 1-10.", text);
  }
  for (const Scale& usual : usual_scales) {
    if (usual.low == scale.low && usual.high == scale.high) return usual;
  }
  if (!has_pass) fail(ErrorKind::usage, "--scale {} needs --pass, the lowest label that passes.", text);
  return scale;
}

// A typing slip or two above the scale must be refused, and must not pass for a wider scale.
bool holds_all_but_strays(const Scale& scale, const LabelRange& range) {
  const size_t above = std::ranges::count_if(range.labels, [&](double label) { return label > scale.high; });
  return !range.least || (range.least->label >= scale.low && above <= std::min<size_t>(2, range.labels.size() / 20));
}

Scale guessed_scale(std::span<const LabelRange> ranges) {
  const auto fits = [&](const Scale& scale) {
    return std::ranges::all_of(ranges, [&](const LabelRange& range) {
      return holds(pass_or_fail, range) || holds_all_but_strays(scale, range);
    });
  };
  const auto found = std::ranges::find_if(usual_scales, fits);
  return found == usual_scales.end() ? Scale() : *found;
}

}  // namespace

std::vector<std::string> settle_scales(Rubric& rubric, std::span<const LabelRange> ranges,
                                       const LabelOptions& options) {
  const bool named = !options.scale.empty(), guessed = !named && options.rubric.empty();
  if (named) rubric.scale = scale_named(options.scale, options.pass.has_value());
  if (guessed) rubric.scale = guessed_scale(ranges);
  const Scale without_pass = rubric.scale;
  rubric.scale.pass = options.pass.value_or(rubric.scale.pass);

  for (size_t index = 0; index < ranges.size(); ++index) {
    Aspect& aspect = rubric.aspects[index];
    const LabelRange& range = ranges[index];
    if (named) aspect.levels.clear();
    if (guessed && without_pass != pass_or_fail && holds(pass_or_fail, range)) {
      aspect.scale = pass_or_fail;
    } else if (named || guessed || aspect.scale == without_pass) {
      aspect.scale = rubric.scale;
    }
    if (holds(aspect.scale, range)) continue;
    const LabelRange::End& stray = range.least->label < aspect.scale.low ? *range.least : *range.most;
    fail(ErrorKind::input,
         "{}: {} is {}, off the scale of {} to {}. Correct it, or set the scale with --scale and --pass.",
         stray.location, aspect.name, stray.label, aspect.scale.low, aspect.scale.high);
  }
  const auto [low, high, pass] = rubric.scale;
  if (!(pass > low && pass <= high)) {
    fail(ErrorKind::usage, "the pass mark {} does not divide the scale of {} to {}. Set --pass or --scale.", pass, low,
         high);
  }
  if (!guessed || without_pass == pass_or_fail) return {};
  return {fmt::format("Took the scale to be {} to {}, passing at {}. Set another with --scale and --pass.", low, high,
                      pass)};
}

}  // namespace repjudge
