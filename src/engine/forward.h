#pragma once

#include <functional>

#include "engine/backend.h"
#include "engine/weights.h"
#include "repjudge/observer.h"

namespace repjudge {

// Runs a batch as deep as the request's last layer. At each requested layer it calls `at_layer` with that layer's place
// in the request, while the back end holds its states.
void run_forward(Backend& backend, const StoredModel& model, const Batch& batch, const FeatureRequest& request,
                 const std::function<void(size_t)>& at_layer, Observer& observer);

// Reads `tokens` behind `prefix`, and makes them part of it.
void extend_prefix(Backend& backend, const StoredModel& model, std::span<const int32_t> tokens, Prefix& prefix,
                   Observer& observer);

}  // namespace repjudge
