#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/progress_meter.h"
#include "table/row_receiver.h"

namespace repjudge {

// Keeps what running work reports until Python comes for it, so that the work never needs the GIL.
class Watch final : public Observer, public RowReceiver {
 public:
  // What a verb's rows added to the input's.
  struct Additions {
    std::vector<uint64_t> row_numbers;
    std::vector<Column> columns;
    std::vector<std::vector<Value>> cells;  // By column.
  };

  struct News {
    std::vector<std::string> notices;
    std::string printed, bar;
  };

  // Python has the input's rows already, or else needs whole rows, as JSON Lines.
  explicit Watch(bool wants_additions) : wants_additions_(wants_additions) {}

  void progress(const Progress& progress) override;
  void notice(std::string_view message) override;
  void print(std::string_view text) override;
  bool cancelled() override { return cancelled_; }
  std::unique_ptr<TableWriter> receive(const Destination& destination) override;

  void cancel() { cancelled_ = true; }
  News take_news(int bar_width);

  // These are for when the work has ended.
  const std::optional<Additions>& additions() const { return additions_; }
  const std::optional<std::string>& json_lines() const { return json_lines_.text; }

 private:
  struct Paper final : Observer {
    void print(std::string_view more) override { text->append(more); }
    std::optional<std::string> text;
  };

  bool wants_additions_;
  std::optional<Additions> additions_;
  Paper json_lines_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  News news_;
  ProgressMeter meter_;
  std::string task_, unit_;
  std::optional<Progress> progress_;  // Points into those two.
};

}  // namespace repjudge
