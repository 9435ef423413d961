#pragma once

#include <filesystem>
#include <optional>

#include "distill/probe_student.h"
#include "jobs/journal.h"

namespace repjudge {

// Journals what the frozen probe makes of each row. Most rows of a long file are too many for the feature cache, and a
// resumed run should not read them again.
class ResumingStudent final : public ProbeStudent {
 public:
  // The journal lies beside `probe_path`.
  ResumingStudent(std::span<const Example> examples, const StudentSettings& settings, std::filesystem::path probe_path,
                  Observer& observer)
      : ProbeStudent(examples, settings, observer), path_(std::move(probe_path)), fresh_(settings.training.fresh) {}

  // Call when the output is whole.
  void discard_journal() {
    if (journal_) journal_->discard();
  }

 private:
  std::vector<Assessment> assess(std::span<const Example> examples) override;

  std::filesystem::path path_;
  bool fresh_;
  std::optional<Journal> journal_;
};

}  // namespace repjudge
