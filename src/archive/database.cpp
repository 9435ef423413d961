#include "archive/database.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <thread>

#include "base/environment.h"

namespace repjudge {
namespace {

constexpr int application_id = 0x52504A41;  // "RPJA"
constexpr int busy_milliseconds = 60'000;

// Step i takes an archive from format i to format i + 1. A step that was released never changes.
constexpr std::array format_steps = {R"sql(
  CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    origin INTEGER,  -- The unfinished run that this one carries on, or its own id.
    identity TEXT NOT NULL,
    version TEXT NOT NULL,
    verb TEXT NOT NULL,
    options TEXT NOT NULL,
    rubric TEXT NOT NULL,
    prompt TEXT NOT NULL,
    parameters TEXT NOT NULL,
    started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    ended TEXT,
    summary TEXT
  );
  CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    key TEXT,  -- Null for a reply that is never replayed.
    sample INTEGER NOT NULL,
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    model_returned TEXT NOT NULL,
    adaptations TEXT NOT NULL,
    token_limit INTEGER NOT NULL,
    status INTEGER NOT NULL,  -- 0 when no response came.
    prompt_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    cost REAL,
    seconds REAL NOT NULL,
    time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    reply TEXT NOT NULL,
    request TEXT NOT NULL
  );
  CREATE INDEX calls_by_key ON calls (key);
  CREATE INDEX calls_by_run ON calls (run);
  CREATE TABLE reuses (
    run INTEGER NOT NULL REFERENCES runs,
    call INTEGER NOT NULL REFERENCES calls,
    PRIMARY KEY (run, call)
  ) WITHOUT ROWID;
)sql",
                                     R"sql(
  -- In all of these, `rubric` stands for a rubric's name, aspects and scales, and `text` for a row's texts.
  CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rubric TEXT NOT NULL,
    text INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    human TEXT NOT NULL,
    note TEXT NOT NULL,
    machine TEXT NOT NULL,
    graded_by TEXT NOT NULL,
    example TEXT NOT NULL
  );
  CREATE INDEX decisions_by_rubric ON decisions (rubric);
  CREATE TABLE random_texts (rubric TEXT NOT NULL, text INTEGER NOT NULL, PRIMARY KEY (rubric, text)) WITHOUT ROWID;
  CREATE TABLE depths (
    rubric TEXT NOT NULL,
    population INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    rows INTEGER NOT NULL,
    PRIMARY KEY (rubric, population, seed)
  );
  CREATE TABLE example_sets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rubric TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    examples TEXT NOT NULL,
    UNIQUE (rubric, fingerprint)
  );
  CREATE TABLE baselines (rubric TEXT PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, marks TEXT NOT NULL);
)sql"};

int checked_format(SQLite::Database& database, const std::filesystem::path& path) {
  SQLite::Statement header(database,
                           "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                           "FROM pragma_application_id, pragma_user_version");
  header.executeStep();
  const int format = header.getColumn(1).getInt();
  if (header.getColumn(2).getInt() == 0 && format == 0) return 0;
  if (header.getColumn(0).getInt() != application_id || format < 1) {
    fail(ErrorKind::input, "{} is another program's database, not an archive. Name another with --archive.",
         path.string());
  }
  if (format > static_cast<int>(format_steps.size())) {
    fail(ErrorKind::input, "the archive {} has format {}, and this release reads up to {}. Upgrade repjudge.",
         path.string(), format, format_steps.size());
  }
  return format;
}

// Changing the journal mode does not wait for other processes, as other statements do.
void use_write_ahead_log(SQLite::Database& database) {
  constexpr int pause_milliseconds = 20;
  for (int waited = 0; waited < busy_milliseconds; waited += pause_milliseconds) {
    if (database.tryExec("PRAGMA journal_mode = WAL") != SQLITE_BUSY) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_milliseconds));
  }
  // A commit survives the death of the process at once, and a power cut after the next checkpoint.
  database.exec("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8192");
}

}  // namespace

SQLite::Database open_database(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.parent_path();
  if (!folder.empty() && !std::filesystem::exists(folder) && folder / "" == data_folder() / "")
    make_private_folder(folder);
  // Prompts hold the user's data, so a new archive is private. Where this fails, SQLite says why.
  ::mknod(path.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
  SQLite::Database database(std::filesystem::absolute(path).string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                            busy_milliseconds);
  const bool current = checked_format(database, path) == static_cast<int>(format_steps.size());
  use_write_ahead_log(database);
  if (current) return database;

  database.exec("BEGIN IMMEDIATE");
  for (size_t step = checked_format(database, path); step < format_steps.size(); ++step) {
    database.exec(format_steps.at(step));
  }
  database.exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT", application_id, format_steps.size()));
  return database;
}

}  // namespace repjudge
