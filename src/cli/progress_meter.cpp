#include "cli/progress_meter.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/wording.h"

namespace repjudge {
namespace {

using namespace std::chrono_literals;

// Samples are a second or more apart: enough to smooth over batches, few enough to follow a change of speed.
constexpr size_t kSamples = 30;

}  // namespace

void ProgressMeter::record(const Progress& progress, Clock::time_point now) {
  if (progress.task != task_ || (!samples_.empty() && progress.done < samples_.back().done)) samples_.clear();
  task_ = progress.task;
  if (samples_.empty() || (now - samples_.back().time >= 1s && progress.done > samples_.back().done)) {
    samples_.push_back({now, progress.done});
  }
  if (samples_.size() > kSamples) samples_.pop_front();
}

std::string ProgressMeter::figures(const Progress& progress, Clock::time_point now) const {
  const bool bytes = progress.unit == "bytes";
  const uint64_t step = bytes ? 1'000'000 : 1;
  const std::string_view unit = bytes ? "MB" : progress.unit;
  std::string text = with_commas(progress.done / step);
  if (progress.total) text += " of " + with_commas(*progress.total / step);
  text += fmt::format(" {}", unit);

  const double seconds = std::chrono::duration<double>(now - samples_.front().time).count();
  const double rate = static_cast<double>(progress.done - samples_.front().done) / seconds;
  if (seconds == 0 || rate == 0) return text;
  text += fmt::format(", {} {}/s", rate_text(rate / step), unit);
  if (progress.total > progress.done) text += ", " + duration_text((*progress.total - progress.done) / rate) + " left";
  return text;
}

std::string ProgressMeter::bar_line(const Progress& progress, Clock::time_point now, int width) const {
  constexpr int kCells = 20;
  const std::string line = plain_line(progress, now);
  if (progress.total <= progress.done || std::ssize(line) + kCells + 2 > width) return line.substr(0, width);
  const std::string filled(kCells * progress.done / *progress.total, '=');
  return fmt::format("{} [{:{}}] {}", progress.task, filled + '>', kCells, figures(progress, now));
}

std::string ProgressMeter::plain_line(const Progress& progress, Clock::time_point now) const {
  return fmt::format("{}: {}", progress.task, figures(progress, now));
}

}  // namespace repjudge
