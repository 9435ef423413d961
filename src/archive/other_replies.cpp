#include "archive/other_replies.h"

#include "archive/database.h"

namespace repjudge {

struct OtherReplies::State {
  explicit State(const std::filesystem::path& path) : database(open_database(path)) {}

  SQLite::Database database;
  SQLite::Statement find{database,
                         "SELECT 1 FROM calls JOIN runs ON runs.id = run "
                         "WHERE key = ? AND identity != (SELECT identity FROM runs WHERE id = ?) LIMIT 1"};
};

OtherReplies::OtherReplies(const RunLog& run) : run_(run) {
  naming_archive(run.path(), [&] { state_ = std::make_unique<State>(run.path()); });
}

OtherReplies::~OtherReplies() = default;

bool OtherReplies::contains(const std::string& key) {
  return naming_archive(run_.path(), [&] {
    bind_all(state_->find, key, run_.id());
    const bool found = state_->find.executeStep();
    state_->find.reset();
    return found;
  });
}

}  // namespace repjudge
