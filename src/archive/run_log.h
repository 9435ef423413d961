#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace repjudge {

// What --archive names, or the default archive when it is empty.
std::filesystem::path archive_path(const std::string& option);

// Which stored replies a run may use. It may always use its own.
enum class Reuse {
  all,
  unfinished,  // Those of the last run with the same identity, if that never finished.
  none,
};

struct RunDescription {
  std::string verb;
  std::string identity;
  std::string options = "{}";     // JSON.
  std::string rubric;             // TOML.
  std::string prompt;             // The instructions that every row shares.
  std::string parameters = "{}";  // JSON: what was asked of the models, defaults included.
};

// One exchange with an endpoint.
struct CallRecord {
  int64_t sample = 0;
  std::string endpoint;
  std::string model, model_returned;
  std::string adaptations;  // How the request sent differs from the one intended.
  int64_t token_limit = 0;
  int status = 0;  // 0 when no response came; `reply` then says why.
  int64_t prompt_tokens = 0, completion_tokens = 0;
  std::optional<double> cost;
  double seconds = 0;
  std::string reply, request;
};

// One run's writing to the archive, and its cache. Threads may share it, and processes the file.
class RunLog {
 public:
  RunLog(const std::filesystem::path& path, const RunDescription& run, Reuse reuse);
  ~RunLog();

  const std::filesystem::path& path() const;
  int64_t id() const;
  // The unfinished run that this one carries on, or its own id.
  int64_t origin() const;

  // The newest reply that this run may use. Only `reply`, `adaptations`, `token_limit` and `seconds` are filled.
  std::optional<CallRecord> replay(const std::string& key);
  bool can_replay(const std::string& key);
  // It is on disk when this returns. Without a key it is kept but never replayed.
  void record(const CallRecord& call, const std::optional<std::string>& key);
  void finish(const std::string& summary_json);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace repjudge
