#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "probe/backbone.h"
#include "probe/probe.h"

namespace repjudge {

using ReadingSource = std::function<std::vector<RowReading>(std::span<const Example* const>, const ReadingPlan&)>;

// A probe's grader that opens no backbone, for a caller that has read some of the rows already.
std::unique_ptr<Grader> make_fed_grader(std::shared_ptr<const Probe> probe, const ComputeOptions& options,
                                        ReadingSource source);

}  // namespace repjudge
