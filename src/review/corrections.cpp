#include "review/corrections.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace repjudge {
namespace {

// Every call carries the examples, so they are held to about 4,000 tokens of English.
constexpr size_t most_examples = 6, most_example_bytes = 16'000;
constexpr size_t most_bank_rows = 100;  // Of each kind.

// Above 0 if the person chose another level than the machine, and above 1 if that turned a pass or a failure.
double disagreement(const Decision& decision, const Standard& standard) {
  const auto before = total_of(standard.rubric, decision.machine);
  const auto after = total_of(standard.rubric, decision.machine, decision.human);
  const bool turned = before && after && before->passed != after->passed;
  bool other_level = false;
  for (size_t i = 0; i < standard.aspects(); ++i) {
    const auto human = decision.human.scores[i], machine = decision.machine.scores[i];
    other_level |= human && (!machine || std::abs(*human - *machine) > 0.5);
  }
  if (!turned && !other_level) return 0;
  constexpr double least = 1e-9;  // The machine gave nothing to differ from.
  return (turned ? 1 : 0) + std::max(least, gap_between(decision.human, decision.machine, standard).value_or(0));
}

size_t bytes_of(const Decision& decision) {
  const Example& example = decision.example;
  return example.question.size() + example.response.size() + example.reference.value_or("").size() +
         example.context.value_or("").size() + decision.note.size();
}

}  // namespace

Corrections::Corrections(const ReviewStore& store, const Standard& standard) : random_(store.random_texts()) {
  std::map<RowKey, Decision> by_row;
  for (Decision& decision : store.decisions()) by_row[decision.key] = std::move(decision);
  // One for each text, in the order of a hash, which is as good as random.
  std::map<uint64_t, Decision> by_text;
  for (auto& [key, decision] : by_row) {
    if (decision.human.any() && decision.id > by_text[key.text].id) by_text[key.text] = std::move(decision);
  }
  for (auto& [text, decision] : by_text) {
    (disagreement(decision, standard) > 0 ? wrong_ : right_).push_back(std::move(decision));
  }
  std::ranges::stable_sort(wrong_, std::greater(), [&](const Decision& one) { return disagreement(one, standard); });
  std::ranges::stable_partition(right_, [&](const Decision& one) { return is_random(one.key.text); });
}

std::vector<WorkedExample> Corrections::examples() const {
  std::vector<const Decision*> candidates;
  for (const Decision& decision : wrong_) {
    if (!is_random(decision.key.text)) candidates.push_back(&decision);
  }
  candidates.erase(candidates.begin(), candidates.begin() + candidates.size() / 3);
  std::ranges::stable_partition(candidates, [](const Decision* decision) { return !decision->note.empty(); });

  std::vector<WorkedExample> examples;
  size_t bytes = 0;
  for (const Decision* decision : candidates) {
    if (examples.size() == most_examples || bytes + bytes_of(*decision) > most_example_bytes) continue;
    bytes += bytes_of(*decision);
    examples.push_back(decision->worked());
  }
  return examples;
}

std::vector<Decision> Corrections::bank(const std::vector<WorkedExample>& examples) const {
  std::set<uint64_t> taught;
  for (const WorkedExample& worked : examples) taught.insert(text_key(worked.example));
  std::vector<Decision> bank;
  for (const std::vector<Decision>* kind : {&wrong_, &right_}) {
    const size_t full = bank.size() + most_bank_rows;
    for (const Decision& decision : *kind) {
      if (bank.size() < full && !taught.contains(decision.key.text)) bank.push_back(decision);
    }
  }
  return bank;
}

}  // namespace repjudge
