#include "review/queue.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/hash.h"

namespace repjudge {
namespace {

// SplitMix64's output function. Stored reviews depend on the order that it gives.
uint64_t mixed(uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

double distance_of(const GradedRow& row, const Standard& standard) {
  if (standard.pairs) return std::abs(row.lead.value_or(row.machine.points() - 0.5));
  return row.machine_total ? std::abs(row.machine_total->score - standard.rubric.scale.pass) : 0;
}

}  // namespace

uint64_t text_key(const Example& example) {
  const std::string hash = fingerprint_of({example.question, example.response, example.rival.value_or(""),
                                           example.reference.value_or(""), example.context.value_or("")});
  return std::stoull(hash.substr(0, 16), nullptr, 16);
}

uint64_t lot_of(RowKey key, uint64_t seed) { return mixed(mixed(key.text ^ mixed(seed)) + key.repeat); }

std::optional<RowKey> Population::add(const GradedRow& row, const Standard& standard) {
  const uint64_t index = rows_++;
  if (!row.example.problem.empty()) return std::nullopt;
  const uint64_t text = text_key(row.example);
  const RowKey key{text, repeats_[text]++};
  members_.push_back({index, key, !row.flags.empty() || !row.error.empty(), distance_of(row, standard)});
  fingerprint_ += text;
  return key;
}

bool Population::has(RowKey key) const {
  const auto found = repeats_.find(key.text);
  return found != repeats_.end() && key.repeat < found->second;
}

std::vector<const Population::Member*> Population::random_order(uint64_t seed) const {
  std::vector<const Member*> order(members_.size());
  std::ranges::transform(members_, order.begin(), [](const Member& member) { return &member; });
  std::ranges::sort(order, {}, [&](const Member* member) { return lot_of(member->key, seed); });
  return order;
}

std::string_view name_of(Part part) {
  return part == Part::random ? "random" : (part == Part::flagged ? "flagged" : "borderline");
}

std::vector<Pick> draw_queue(const Population& population, double share, bool all_flagged, uint64_t seed) {
  std::vector<const Population::Member*> order = population.random_order(seed);
  const size_t wanted = std::ceil(share * order.size() - 1e-9), random = (wanted + 1) / 2;
  const auto rest = std::span(order).subspan(random);
  std::ranges::stable_sort(rest, {}, [](const auto* member) { return member->flagged ? -1 : member->distance; });

  std::vector<Pick> queue;
  for (const Population::Member* member : order) {
    if (queue.size() >= wanted && !(all_flagged && member->flagged)) break;
    const Part part = queue.size() < random ? Part::random : (member->flagged ? Part::flagged : Part::borderline);
    queue.push_back({member->index, member->key, part});
  }
  return queue;
}

}  // namespace repjudge
