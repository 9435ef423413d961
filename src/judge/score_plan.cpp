#include "judge/score_plan.h"

#include <algorithm>

#include "base/random.h"
#include "judge/mask.h"
#include "judge/prompt.h"

namespace repjudge {

ScorePlan::ScorePlan(Rubric rubric, const JudgeSettings& settings)
    : rubric_(std::move(rubric)), settings_(settings), language_(language_of(rubric_)) {
  for (WorkedExample& worked : settings_.examples) worked.example = anonymous(worked.example);
  const std::span<const Aspect> aspects = rubric_.aspects;
  const size_t together = settings.per_aspect ? 1 : aspects.size();
  for (size_t first = 0; first < aspects.size(); first += together) {
    arrangements_.push_back(arrangements(aspects.subspan(first, together), settings.samples, settings.seed));
  }
}

size_t ScorePlan::rows_together() const { return settings_.batch == 1 ? 1 : 4 * settings_.batch; }

std::vector<ScoreCall> ScorePlan::calls_for(std::span<const Example> shown) const {
  std::vector<const Example*> order;
  for (const Example& example : shown) order.push_back(&example);
  Random random(settings_.seed);
  std::vector<ScoreCall> calls;
  for (size_t sample = 0; sample < settings_.samples; ++sample) {
    for (const auto last = order; settings_.batch > 1 && order.size() > 1 && order == last;) random.shuffle(order);
    for (size_t first = 0; first < order.size(); first += settings_.batch) {
      const auto rows = std::span(order).subspan(first, std::min(settings_.batch, order.size() - first));
      for (const auto& group : arrangements_) calls.push_back({sample, &group[sample], {rows.begin(), rows.end()}});
    }
  }
  return calls;
}

ChatRequest ScorePlan::request(const ScoreCall& call, size_t judge) const {
  return settings_.request(scoring_prompt(rubric_, language_, *call.arrangement, call.rows, settings_.examples), judge,
                           call.sample);
}

std::vector<ChatRequest> ScorePlan::first_sample(std::span<const Example> shown) const {
  std::vector<ChatRequest> requests;
  for (const ScoreCall& call : calls_for(shown)) {
    if (call.sample == 0) requests.push_back(request(call, 0));
  }
  return requests;
}

bool needs_reference(const Rubric& rubric) { return rubric.name == "reference" || rubric.name == "reference-zh"; }

}  // namespace repjudge
