#pragma once

#include <memory>

#include "compute/product_kernels.h"
#include "compute/thread_pool.h"
#include "engine/backend.h"
#include "engine/weights.h"
#include "repjudge/observer.h"

namespace repjudge {

// In f32 it keeps no weights: packing a panel costs little beside multiplying by it, so it reads them as it goes.
std::unique_ptr<Backend> make_cpu_backend(const StoredModel& model, Precision precision, ThreadPool& threads,
                                          Observer& observer);

}  // namespace repjudge
