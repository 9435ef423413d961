#pragma once

#include <cstdint>
#include <filesystem>

#include "repjudge/observer.h"
#include "repjudge/summary.h"

// Archived runs, printed for people and returned as JSON.
namespace repjudge {

Summary list_runs(const std::filesystem::path& archive, int64_t most, Observer& observer);
Summary describe_run(const std::filesystem::path& archive, int64_t id, Observer& observer);
Summary contrast_runs(const std::filesystem::path& archive, int64_t first, int64_t second, Observer& observer);
// As JSON Lines.
Summary list_calls(const std::filesystem::path& archive, int64_t id, Observer& observer);

}  // namespace repjudge
