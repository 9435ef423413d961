#include "archive/run_log.h"

#include <mutex>

#include "archive/database.h"
#include "base/environment.h"
#include "base/version.h"

namespace repjudge {

struct RunLog::State {
  explicit State(const std::filesystem::path& file) : path(file), database(open_database(file)) {}

  std::filesystem::path path;
  SQLite::Database database;
  SQLite::Statement find{database,
                         "SELECT calls.id, run, reply, adaptations, token_limit, seconds "
                         "FROM calls JOIN runs ON runs.id = run WHERE key = ? AND (? OR origin = ?) "
                         "ORDER BY calls.id DESC LIMIT 1"};
  SQLite::Statement note_reuse{database, "INSERT OR IGNORE INTO reuses VALUES (?, ?)"};
  SQLite::Statement insert{database,
                           "INSERT INTO calls (run, key, sample, endpoint, model, model_returned, adaptations, "
                           "token_limit, status, prompt_tokens, completion_tokens, cost, seconds, reply, request) "
                           "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  std::mutex mutex;
  int64_t id = 0, origin = 0;
  bool reuses_all = false;
};

namespace {

std::optional<int64_t> unfinished_origin(SQLite::Database& database, const std::string& identity) {
  SQLite::Statement last(database, R"sql(
      SELECT origin, ended IS NULL AND EXISTS (SELECT 1 FROM runs AS kin JOIN calls ON calls.run = kin.id
                                               WHERE kin.origin = runs.origin AND key IS NOT NULL)
      FROM runs WHERE identity = ? ORDER BY id DESC LIMIT 1)sql");
  bind_all(last, identity);
  if (!last.executeStep() || last.getColumn(1).getInt() == 0) return std::nullopt;
  return last.getColumn(0).getInt64();
}

}  // namespace

std::filesystem::path archive_path(const std::string& option) {
  return option.empty() ? data_folder() / "archive.sqlite" : std::filesystem::path(option);
}

RunLog::RunLog(const std::filesystem::path& path, const RunDescription& run, Reuse reuse) {
  naming_archive(path, [&] {
    state_ = std::make_unique<State>(path);
    SQLite::Database& database = state_->database;
    database.exec("BEGIN IMMEDIATE");
    const auto origin = reuse == Reuse::unfinished ? unfinished_origin(database, run.identity) : std::nullopt;
    SQLite::Statement insert(database,
                             "INSERT INTO runs (origin, identity, version, verb, options, rubric, prompt, parameters) "
                             "VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    bind_all(insert, origin, run.identity, std::string(version()), run.verb, run.options, run.rubric, run.prompt,
             run.parameters);
    insert.exec();
    state_->id = database.getLastInsertRowid();
    state_->origin = origin.value_or(state_->id);
    state_->reuses_all = reuse == Reuse::all;
    database.exec("UPDATE runs SET origin = id WHERE id = last_insert_rowid() AND origin IS NULL; COMMIT");
  });
}

RunLog::~RunLog() = default;

const std::filesystem::path& RunLog::path() const { return state_->path; }
int64_t RunLog::id() const { return state_->id; }
int64_t RunLog::origin() const { return state_->origin; }

std::optional<CallRecord> RunLog::replay(const std::string& key) {
  const std::lock_guard lock(state_->mutex);
  return naming_archive(path(), [&]() -> std::optional<CallRecord> {
    SQLite::Statement& find = state_->find;
    bind_all(find, key, static_cast<int>(state_->reuses_all), origin());
    if (!find.executeStep()) return std::nullopt;
    const int64_t call = find.getColumn(0).getInt64(), run = find.getColumn(1).getInt64();
    CallRecord stored{.adaptations = find.getColumn(3).getString(),
                      .token_limit = find.getColumn(4).getInt64(),
                      .seconds = find.getColumn(5).getDouble(),
                      .reply = find.getColumn(2).getString()};
    // While a read is open, a write fails at once if another process has written since.
    find.reset();
    if (run != id()) {
      bind_all(state_->note_reuse, id(), call);
      state_->note_reuse.exec();
    }
    return stored;
  });
}

bool RunLog::can_replay(const std::string& key) {
  const std::lock_guard lock(state_->mutex);
  return naming_archive(path(), [&] {
    bind_all(state_->find, key, static_cast<int>(state_->reuses_all), origin());
    const bool found = state_->find.executeStep();
    state_->find.reset();
    return found;
  });
}

void RunLog::record(const CallRecord& call, const std::optional<std::string>& key) {
  const std::lock_guard lock(state_->mutex);
  naming_archive(path(), [&] {
    bind_all(state_->insert, id(), key, call.sample, call.endpoint, call.model, call.model_returned, call.adaptations,
             call.token_limit, call.status, call.prompt_tokens, call.completion_tokens, call.cost, call.seconds,
             call.reply, call.request);
    state_->insert.exec();
  });
}

void RunLog::finish(const std::string& summary_json) {
  const std::lock_guard lock(state_->mutex);
  naming_archive(path(), [&] {
    SQLite::Statement update(state_->database,
                             "UPDATE runs SET ended = strftime('%Y-%m-%d %H:%M:%f'), summary = ? WHERE id = ?");
    bind_all(update, summary_json, id());
    update.exec();
  });
}

}  // namespace repjudge
