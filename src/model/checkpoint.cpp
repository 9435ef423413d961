#include "model/checkpoint.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "model/hub/names.h"
#include "model/json.h"
#include "model/model_files.h"
#include "model/safetensors.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;

constexpr const char* single_file = "model.safetensors";
constexpr const char* index_file = "model.safetensors.index.json";

class StoredCheckpoint : public Checkpoint {
 public:
  StoredCheckpoint(std::string name, ModelFiles& files) : name_(std::move(name)), folder_(files.folder()) {
    // The small files come first, so that an unsupported model is refused before its weights are downloaded.
    const fs::path config_path = require(files, "config.json");
    config_ = parse_model_config(read_file(config_path), config_path.string());
    require(files, "tokenizer.json");
    for (const std::string& shard : shard_names(files)) shards_.emplace_back(require(files, shard));
    revision_ = files.conclude(required_);
  }

  const std::string& name() const override { return name_; }
  const std::string& revision() const override { return revision_; }
  std::string content_hash() const override { return files_in_folder(folder_)->conclude(required_); }
  const ModelConfig& config() const override { return config_; }
  fs::path tokenizer_path() const override { return folder_ / "tokenizer.json"; }

  StoredTensor tensor(const std::string& name, const std::vector<int64_t>& shape) const override {
    std::vector<std::string> spellings = {"model." + name, name};
    if (config_.tied_embeddings && name == "embed_tokens.weight") spellings.emplace_back("lm_head.weight");
    for (const std::string& spelling : spellings) {
      for (const SafetensorsFile& shard : shards_) {
        if (shard.contains(spelling)) return shard.tensor(spelling, shape);
      }
    }
    fail(ErrorKind::model, "the weights in {} lack the tensor model.{}. Do they belong with its config.json?",
         folder_.string(), name);
  }

 private:
  fs::path require(ModelFiles& files, const std::string& file) {
    if (!files.fetch(file)) {
      fail(ErrorKind::model, "{} has no {}. A backbone needs config.json, tokenizer.json and safetensors weights.",
           name_, file);
    }
    required_.push_back(file);
    return folder_ / file;
  }

  std::set<std::string> shard_names(ModelFiles& files) const {
    // Looking on disk first spares a cached, sharded model a request for the single file.
    const auto on_disk = [&](const char* file) {
      std::error_code ignored;
      return fs::exists(folder_ / file, ignored);
    };
    if (on_disk(single_file) || (!on_disk(index_file) && files.fetch(single_file))) return {single_file};
    if (!files.fetch(index_file)) {
      fail(ErrorKind::model,
           "{} has neither {} nor {}. PyTorch .bin and GGUF weights are not read: use a safetensors copy.", name_,
           single_file, index_file);
    }
    const JsonDocument index(read_file(folder_ / index_file), (folder_ / index_file).string());
    std::set<std::string> names;
    index.root()["weight_map"].each_member([&](std::string_view, const Json& shard) {
      if (!is_plain_name(shard.text()))
        shard.refuse(fmt::format("the shard \"{}\" is not a plain file name.", shard.text()));
      names.emplace(shard.text());
    });
    if (names.empty()) index.root().refuse("weight_map lists no shard. Is the file damaged?");
    return names;
  }

  std::string name_, revision_;
  fs::path folder_;
  ModelConfig config_;
  std::vector<std::string> required_;
  std::vector<SafetensorsFile> shards_;
};

}  // namespace

std::shared_ptr<const Checkpoint> Checkpoint::open(const std::string& name, const std::string& revision,
                                                   Observer& observer) {
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) return std::make_shared<StoredCheckpoint>(name, *files_in_folder(name));
  if (fs::exists(name, ignored)) {
    fail(ErrorKind::usage, "the backbone {} is a file. Name the folder that holds config.json.", name);
  }
  if (!is_repository_name(name)) {
    fail(ErrorKind::input, "the backbone \"{}\" is neither a folder nor a Hugging Face name such as owner/model.",
         name);
  }
  return std::make_shared<StoredCheckpoint>(name, *files_on_hub(name, revision, observer));
}

}  // namespace repjudge
