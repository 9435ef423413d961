#include "base/fail.h"
#include "model/hub/cache.h"
#include "model/hub/client.h"
#include "model/hub/names.h"
#include "model/hub/settings.h"
#include "model/model_files.h"

namespace repjudge {
namespace {

// Every model has this file, so asking for it resolves a revision.
constexpr const char* first_file = "config.json";

// The revision is resolved once, and every file comes from that commit.
class HubRepository : public ModelFiles {
 public:
  HubRepository(std::string name, std::string revision, Observer& observer)
      : name_(std::move(name)),
        revision_(std::move(revision)),
        observer_(observer),
        settings_(HubSettings::from_environment()),
        cache_(settings_.cache, name_, observer),
        commit_(is_commit(revision_) ? revision_ : resolve()),
        folder_(cache_.snapshot(commit_)) {}

  const std::filesystem::path& folder() const override { return folder_; }

  bool fetch(const std::string& name) override {
    if (cache_.holds(commit_, name)) return true;
    if (settings_.offline) refuse_offline(name);
    const std::optional<RemoteFile> file = client().describe(commit_, name, HubClient::Patience::retry);
    if (!file && name == first_file) refuse_unknown();
    if (file) cache_.add(*file, [&](File& partial) { client().download(*file, partial); });
    return file.has_value();
  }

  // The branch moves only now, so that a download that was stopped leaves the older, whole copy usable offline.
  std::string conclude(const std::vector<std::string>& /*names*/) override {
    if (!is_commit(revision_)) cache_.set_commit(revision_, commit_);
    return commit_;
  }

 private:
  // Made on demand: a cached commit needs no network, and no thread.
  HubClient& client() {
    if (!client_) client_.emplace(settings_, name_, observer_);
    return *client_;
  }

  std::string resolve() {
    std::optional<std::string> cached = cache_.commit_of(revision_);
    if (cached && !cache_.holds(*cached, first_file)) cached.reset();
    if (settings_.offline) {
      if (!cached) refuse_offline(first_file);
      return *cached;
    }
    try {
      const auto patience = cached ? HubClient::Patience::ask_once : HubClient::Patience::retry;
      const std::optional<RemoteFile> file = client().describe(revision_, first_file, patience);
      if (!file) refuse_unknown();
      return file->commit;
    } catch (const Error& error) {
      if (!cached || error.kind() != ErrorKind::remote) throw;
      observer_.notice(fmt::format(
          "Could not ask the hub for a newer {}; using the cached copy. HF_HUB_OFFLINE=1 skips this check.", name_));
      return *cached;
    }
  }

  [[noreturn]] void refuse_offline(const std::string& file) const {
    fail(ErrorKind::remote,
         "{} of {} ({}) is not in {}, and offline mode is on. Unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE to "
         "download it.",
         file, name_, revision_, settings_.cache.string());
  }

  [[noreturn]] void refuse_unknown() const {
    fail(ErrorKind::remote, "{} is not a folder, and the hub has no {} for it at revision {}. Check the name.", name_,
         first_file, revision_);
  }

  std::string name_, revision_;
  Observer& observer_;
  HubSettings settings_;
  HubCache cache_;
  std::optional<HubClient> client_;
  std::string commit_;
  std::filesystem::path folder_;
};

}  // namespace

std::unique_ptr<ModelFiles> files_on_hub(const std::string& repository, const std::string& revision,
                                         Observer& observer) {
  if (!revision.empty() && !is_revision_name(revision)) {
    fail(ErrorKind::usage, "\"{}\" is not a revision of {}. Give a branch, a tag or a commit.", revision, repository);
  }
  if (is_sha256(revision)) {
    fail(ErrorKind::input, "{} is not a folder, but the probe was trained on one. Name it with --backbone.",
         repository);
  }
  return std::make_unique<HubRepository>(repository, revision.empty() ? "main" : revision, observer);
}

}  // namespace repjudge
