#pragma once

#include <memory>

#include "compute/thread_pool.h"
#include "engine/backend.h"
#include "engine/weights.h"
#include "repjudge/observer.h"

namespace repjudge {

// Loads the CUDA plug-in, or says what is missing. Products are bf16, and the residual stream is f32.
std::unique_ptr<Backend> make_cuda_backend(const StoredModel& model, ThreadPool& threads, Observer& observer);

}  // namespace repjudge
