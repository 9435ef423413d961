#include "server/metrics.h"

#include <fmt/core.h>

namespace repjudge::server {
namespace {

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP repjudge_{0} {1}\n# TYPE repjudge_{0} {2}\n", name, help, type);
}

std::string as_label(std::string_view text) {
  std::string label;
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') label += '\\';
    label += c == '\n' ? 'n' : c;
  }
  return label;
}

struct WorkCounter {
  std::string_view name, help;
  uint64_t Metrics::Work::* count;
};

constexpr std::array<WorkCounter, 4> kWorkCounters = {{
    {"batches_total", "Batches that were run.", &Metrics::Work::batches},
    {"rows_total", "Rows that got a result.", &Metrics::Work::rows},
    {"unscored_rows_total", "Rows whose result was an error.", &Metrics::Work::unscored},
    {"tokens_total", "Tokens in those rows.", &Metrics::Work::tokens},
}};

}  // namespace

void Metrics::count_request(std::string_view path, int status) {
  const std::scoped_lock lock(mutex_);
  ++requests_[{std::string(path), status}];
}

void Metrics::time_scoring(double seconds) {
  const std::scoped_lock lock(mutex_);
  for (size_t at = 0; at < within_.size(); ++at) within_[at] += seconds <= kBucketSeconds[at];
  ++timed_;
  seconds_ += seconds;
}

void Metrics::count_work(const std::string& probe, const Work& work) {
  const std::scoped_lock lock(mutex_);
  for (const WorkCounter& counter : kWorkCounters) work_[probe].*counter.count += work.*counter.count;
}

uint64_t Metrics::requests() const {
  const std::scoped_lock lock(mutex_);
  uint64_t sum = 0;
  for (const auto& [kind, count] : requests_) sum += count;
  return sum;
}

uint64_t Metrics::rows() const {
  const std::scoped_lock lock(mutex_);
  uint64_t sum = 0;
  for (const auto& [probe, work] : work_) sum += work.rows;
  return sum;
}

std::string Metrics::text(uint64_t queued_tokens) const {
  const std::scoped_lock lock(mutex_);
  std::string text = heading("requests_total", "counter", "Requests that were answered.");
  for (const auto& [kind, count] : requests_) {
    text += fmt::format("repjudge_requests_total{{path=\"{}\",status=\"{}\"}} {}\n", kind.first, kind.second, count);
  }
  for (const WorkCounter& counter : kWorkCounters) {
    text += heading(counter.name, "counter", counter.help);
    for (const auto& [probe, work] : work_) {
      text += fmt::format("repjudge_{}{{probe=\"{}\"}} {}\n", counter.name, as_label(probe), work.*counter.count);
    }
  }
  text += heading("queued_tokens", "gauge", "Tokens that wait for a batch.");
  text += fmt::format("repjudge_queued_tokens {}\n", queued_tokens);

  text += heading("score_seconds", "histogram", "From a scored request's first byte to its reply.");
  for (size_t at = 0; at < within_.size(); ++at) {
    text += fmt::format("repjudge_score_seconds_bucket{{le=\"{}\"}} {}\n", kBucketSeconds[at], within_[at]);
  }
  text += fmt::format("repjudge_score_seconds_bucket{{le=\"+Inf\"}} {}\n", timed_);
  return text + fmt::format("repjudge_score_seconds_sum {}\nrepjudge_score_seconds_count {}\n", seconds_, timed_);
}

}  // namespace repjudge::server
