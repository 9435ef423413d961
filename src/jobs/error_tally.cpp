#include "jobs/error_tally.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/wording.h"

namespace repjudge {
namespace {

constexpr size_t kKindsCounted = 1000;
constexpr size_t kKindsShown = 5;
constexpr size_t kBytesCompared = 200;

}  // namespace

void ErrorTally::add(std::string_view message, const RowBatch& batch, size_t row) {
  ++count_;
  const std::string location = batch.location(row);
  std::string key(message.substr(message.starts_with(location) ? location.size() : 0, kBytesCompared));
  std::erase_if(key, [](char c) { return c >= '0' && c <= '9'; });
  if (kinds_.size() == kKindsCounted && !kinds_.contains(key)) return;
  Kind& kind = kinds_[key];
  if (kind.rows == 0) kind = {std::string(message), location};
  ++kind.rows;
}

std::vector<ErrorTally::Kind> ErrorTally::commonest() const {
  std::vector<Kind> kinds;
  kinds.reserve(kinds_.size());
  for (const auto& [key, kind] : kinds_) kinds.push_back(kind);
  std::ranges::stable_sort(kinds, std::greater(), &Kind::rows);
  kinds.resize(std::min(kinds.size(), kKindsShown));
  return kinds;
}

std::vector<std::string> ErrorTally::lines() const {
  std::vector<std::string> lines;
  uint64_t others = count_;
  for (const Kind& kind : commonest()) {
    const std::string place = kind.first_message.starts_with(kind.first_location) ? "" : kind.first_location + ": ";
    lines.push_back(fmt::format("  {}{} {}{}", counted(kind.rows, "row"), kind.rows > 1 ? ", the first at" : " at",
                                place, kind.first_message));
    others -= kind.rows;
  }
  if (others > 0) lines.push_back(fmt::format("  {} for other reasons", counted(others, "row")));
  return lines;
}

nlohmann::ordered_json ErrorTally::json() const {
  auto kinds = nlohmann::ordered_json::array();
  for (const Kind& kind : commonest()) {
    kinds.push_back({{"error", kind.first_message}, {"rows", kind.rows}, {"first_at", kind.first_location}});
  }
  return kinds;
}

}  // namespace repjudge
