#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "repjudge/observer.h"

namespace repjudge {

// Where a model's files come from: a folder, or one commit of a hub repository.
class ModelFiles {
 public:
  virtual ~ModelFiles() = default;

  virtual const std::filesystem::path& folder() const = 0;
  // Makes sure that the file is in folder(). False if the model has no such file.
  virtual bool fetch(const std::string& name) = 0;
  // Called once every file in `names` has been fetched and found usable. Returns the revision that they make.
  virtual std::string conclude(const std::vector<std::string>& names) = 0;
};

std::unique_ptr<ModelFiles> files_in_folder(const std::filesystem::path& folder);

// An empty `revision` is the main branch.
std::unique_ptr<ModelFiles> files_on_hub(const std::string& repository, const std::string& revision,
                                         Observer& observer);

}  // namespace repjudge
