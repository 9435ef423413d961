#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "jobs/filter_reader.h"

namespace repjudge {

// Sums up a set of rows, so that those kept can be compared with those there were.
struct FilterTally {
  uint64_t rows = 0, unfamiliar = 0, responses = 0, characters = 0;

  void add(RowTraits traits);
  double mean_length() const { return static_cast<double>(characters) / responses; }
  nlohmann::ordered_json json() const;
};

// What filtering changed in length and in unfamiliar rows.
std::vector<std::string> describe_change(const FilterTally& scored, const FilterTally& kept,
                                         const FilterReader& reader);

}  // namespace repjudge
