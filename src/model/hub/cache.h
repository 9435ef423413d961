#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "base/file.h"
#include "model/hub/client.h"
#include "repjudge/observer.h"

namespace repjudge {

// One repository's part of the cache, laid out and locked as huggingface_hub does, so that both can use it at once.
class HubCache {
 public:
  using Download = std::function<void(File& partial)>;

  HubCache(const std::filesystem::path& cache, std::string repository, Observer& observer);

  std::filesystem::path snapshot(const std::string& commit) const { return root_ / "snapshots" / commit; }
  bool holds(const std::string& commit, const std::string& name) const;
  // Puts the file into its snapshot. Unless its content is cached already, `download` completes a partial file.
  void add(const RemoteFile& file, const Download& download);

  std::optional<std::string> commit_of(const std::string& revision) const;
  void set_commit(const std::string& revision, const std::string& commit);

 private:
  File lock(const RemoteFile& file);
  void download_blob(const RemoteFile& file, const std::filesystem::path& blob, const Download& download);

  std::filesystem::path root_, locks_;
  Observer& observer_;
};

}  // namespace repjudge
