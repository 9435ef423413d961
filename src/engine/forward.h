#pragma once

#include <functional>

#include "engine/backend.h"
#include "engine/weights.h"
#include "repjudge/observer.h"

namespace repjudge {

// Runs a batch as deep as the request's last layer. At each requested layer it calls `at_layer`, while the back end
// holds that layer's states.
void run_forward(Backend& backend, const StoredModel& model, const Batch& batch, const FeatureRequest& request,
                 const std::function<void()>& at_layer, Observer& observer);

// Reads `tokens` behind `prefix`, and makes them part of it.
void extend_prefix(Backend& backend, const StoredModel& model, std::span<const int32_t> tokens, Prefix& prefix,
                   Observer& observer);

// Runs every layer once on a short fixed input, which a back end balances it on while loading.
void read_balancing_sample(Backend& backend, const StoredModel& model, Observer& observer);

}  // namespace repjudge
