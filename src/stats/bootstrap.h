#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/workers.h"
#include "stats/estimate.h"
#include "stats/metrics.h"

namespace repjudge {

// Intervals from resampling whole groups, since answers to one question are not independent. `groups` numbers each
// row's group from 0; empty means that each row is its own. The result depends on the seed, not on the threads.
std::vector<Estimate> bootstrap(std::span<const Statistic> statistics, std::span<const int> groups, uint64_t seed = 0,
                                Workers workers = {});
Estimate bootstrap(const Statistic& statistic, std::span<const int> groups, uint64_t seed = 0, Workers workers = {});

}  // namespace repjudge
