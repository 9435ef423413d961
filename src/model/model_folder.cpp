#include "model/file_digest.h"
#include "model/model_files.h"

namespace repjudge {
namespace {

class ModelFolder : public ModelFiles {
 public:
  explicit ModelFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& folder() const override { return folder_; }

  bool fetch(const std::string& name) override {
    std::error_code ignored;
    return std::filesystem::is_regular_file(folder_ / name, ignored);
  }

  std::string conclude(const std::vector<std::string>& names) override {
    Hasher hasher;
    for (const std::string& name : names) hasher.add_field(file_digest(folder_ / name));
    return hasher.hex();
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace

std::unique_ptr<ModelFiles> files_in_folder(const std::filesystem::path& folder) {
  return std::make_unique<ModelFolder>(folder);
}

}  // namespace repjudge
