#pragma once

#include <mutex>

#include "cli/progress_meter.h"
#include "repjudge/observer.h"

namespace repjudge {

// The command's Observer: results go to standard output, and everything else to standard error.
class Console final : public Observer {
 public:
  Console();
  ~Console() override;

  // Sends print() to standard error, or back, so that standard output can hold nothing but JSON.
  void divert_printing(bool diverted);

  void progress(const Progress& progress) override;
  void notice(std::string_view message) override;
  void print(std::string_view text) override;
  std::optional<int> terminal_width() override;
  bool shows_colour() override;
  bool cancelled() override;

 private:
  void erase_bar();

  std::mutex mutex_;
  int print_descriptor_;
  bool draws_bar_;
  bool bar_shown_ = false;
  ProgressMeter meter_;
  ProgressMeter::Clock::time_point next_report_;
};

}  // namespace repjudge
