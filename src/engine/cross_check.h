#pragma once

#include "compute/product_kernels.h"
#include "engine/backend.h"
#include "engine/weights.h"
#include "repjudge/observer.h"

namespace repjudge {

// Reads a short input on both back ends, and fails if `suspect` strays further from `trusted` than `precision`
// explains.
void cross_check(Backend& suspect, Precision precision, Backend& trusted, const StoredModel& model, Observer& observer);

}  // namespace repjudge
