#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "jobs/example_reader.h"
#include "repjudge/observer.h"

namespace repjudge {

// Each text of a table that can be graded, once, in order of first appearance. A copy would cost the LLM no second
// call, and in a certification sample it could be a row that was trained on.
class DistinctExamples {
 public:
  // Reads the table to its end, and rewinds it.
  DistinctExamples(TableReader& table, const ExampleReader& reader, Observer& observer);

  const std::vector<Example>& all() const { return examples_; }
  // By text_key().
  std::optional<size_t> place_of(uint64_t text) const;
  uint64_t copies() const { return copies_; }
  const std::string& fingerprint() const { return fingerprint_; }

 private:
  std::vector<Example> examples_;
  std::unordered_map<uint64_t, size_t> places_;
  uint64_t copies_ = 0;
  std::string fingerprint_;
};

}  // namespace repjudge
