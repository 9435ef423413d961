#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "grade/rubric.h"

namespace repjudge {

// The order in which one sample shows aspects and their levels.
struct Arrangement {
  std::vector<const Aspect*> aspects;
  std::vector<std::vector<int>> levels;  // For each of `aspects`, those that have a sentence.
  bool downward = true;                  // The scale is stated from best to worst.

  bool operator==(const Arrangement&) const = default;
};

// One for each sample, all different where the aspects allow. Aspects take turns at coming first, and levels run down
// and up by turns. Asking for more samples keeps the earlier ones.
std::vector<Arrangement> arrangements(std::span<const Aspect> aspects, size_t samples, uint64_t seed);

}  // namespace repjudge
