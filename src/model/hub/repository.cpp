#include "base/fail.h"
#include "base/file.h"
#include "model/hub/names.h"
#include "model/hub/settings.h"
#include "model/model_files.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;

class CachedRepository : public ModelFiles {
 public:
  CachedRepository(std::string name, const std::string& revision) {
    if (const size_t slash = name.find('/'); slash != name.npos) name.replace(slash, 1, "--");
    const fs::path root = HubSettings::from_environment().cache / ("models--" + name);
    commit_ = is_commit(revision) ? revision : read_file(root / "refs" / (revision.empty() ? "main" : revision));
    folder_ = root / "snapshots" / commit_;
  }
  const fs::path& folder() const override { return folder_; }
  bool fetch(const std::string& name) override { return fs::exists(folder_ / name); }
  std::string conclude(const std::vector<std::string>&) override { return commit_; }

 private:
  std::string commit_;
  fs::path folder_;
};

}  // namespace

std::unique_ptr<ModelFiles> files_on_hub(const std::string& repository, const std::string& revision, Observer&) {
  return std::make_unique<CachedRepository>(repository, revision);
}

}  // namespace repjudge
