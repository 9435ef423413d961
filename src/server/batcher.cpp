#include "server/batcher.h"

#include <algorithm>
#include <numeric>

namespace repjudge::server {
namespace {

// Stands for the prompt's own words, and keeps a flood of empty rows from counting as no work.
constexpr uint64_t kTokensAroundRow = 8;

uint64_t waiting_tokens(const Batcher::Job& job) {
  return std::reduce(job.tokens.begin() + job.taken, job.tokens.end());
}

}  // namespace

Batcher::Batcher(uint64_t batch_tokens, uint64_t queue_tokens, Metrics& metrics)
    : batch_tokens_(batch_tokens), queue_tokens_(queue_tokens), metrics_(metrics), worker_([this] { work(); }) {}

Batcher::~Batcher() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  submitted_.notify_one();
}

std::shared_ptr<Batcher::Job> Batcher::submit(const ServedProbe& probe, std::vector<Scorer::Row> rows) {
  // Counting tokens takes time, which an overloaded server should not spend.
  if (queued_tokens() >= queue_tokens_) return nullptr;
  auto job = std::make_shared<Job>(probe, std::move(rows));
  for (const Scorer::Row& row : job->rows) job->tokens.push_back(probe.scorer->tokens_in(row) + kTokensAroundRow);
  const uint64_t tokens = waiting_tokens(*job);

  const std::scoped_lock lock(mutex_);
  if (!queue_.empty() && queued_tokens_ + tokens > queue_tokens_) return nullptr;
  if (!job->rows.empty()) queue_.push_back(job);
  queued_tokens_ += tokens;
  submitted_.notify_one();
  return job;
}

bool Batcher::wait(const Job& job, std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  const bool ended =
      finished_.wait_for(lock, longest, [&] { return job.failure || job.results.size() == job.rows.size(); });
  if (job.failure) std::rethrow_exception(job.failure);
  return ended;
}

void Batcher::withdraw(const std::shared_ptr<Job>& job) {
  const std::scoped_lock lock(mutex_);
  if (queue_.remove(job) > 0) queued_tokens_ -= waiting_tokens(*job);
}

uint64_t Batcher::queued_tokens() const {
  const std::scoped_lock lock(mutex_);
  return queued_tokens_;
}

// For the probe whose request has waited longest. It is empty when the batcher closes.
Batcher::Batch Batcher::take_batch() {
  std::unique_lock lock(mutex_);
  submitted_.wait(lock, [&] { return closing_ || !queue_.empty(); });
  Batch batch;
  for (auto place = queue_.begin(); place != queue_.end();) {
    const std::shared_ptr<Job> job = *place;
    const uint64_t tokens = job->tokens[job->taken];
    if (!batch.rows.empty() && &job->probe != &batch.owners.front()->probe) {
      ++place;
      continue;
    }
    if (!batch.rows.empty() && batch.tokens + tokens > batch_tokens_) break;
    batch.rows.push_back(std::move(job->rows[job->taken++]));
    batch.owners.push_back(job);
    batch.tokens += tokens;
    if (job->taken < job->rows.size()) queue_.push_back(job);
    place = queue_.erase(place);
  }
  queued_tokens_ -= batch.tokens;
  return batch;
}

void Batcher::run(const Batch& batch) {
  const ServedProbe& probe = batch.owners.front()->probe;
  Observer silent;
  std::vector<Scorer::Result> results = probe.scorer->score(batch.rows, silent);
  const uint64_t unscored = std::ranges::count(results, false, &Scorer::Result::scored);
  metrics_.count_work(probe.name, {1, results.size(), unscored, batch.tokens});
  const std::scoped_lock lock(mutex_);
  for (size_t row = 0; row < results.size(); ++row) batch.owners[row]->results.push_back(std::move(results[row]));
}

void Batcher::work() {
  for (Batch batch; !(batch = take_batch()).rows.empty(); finished_.notify_all()) {
    try {
      run(batch);
    } catch (...) {
      for (const auto& job : batch.owners) withdraw(job);
      const std::scoped_lock lock(mutex_);
      for (const auto& job : batch.owners) job->failure = std::current_exception();
    }
  }
}

}  // namespace repjudge::server
