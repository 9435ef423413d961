#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "model/config.h"
#include "model/tensor.h"
#include "repjudge/observer.h"

namespace repjudge {

// A model's files, on disk and checked.
class Checkpoint {
 public:
  // `name` is a folder or a hub repository, downloaded if need be. An empty `revision` is the main branch.
  static std::shared_ptr<const Checkpoint> open(const std::string& name, const std::string& revision,
                                                Observer& observer);
  virtual ~Checkpoint() = default;

  virtual const std::string& name() const = 0;
  // The hub commit; for a folder, the content hash.
  virtual const std::string& revision() const = 0;
  // The same for every copy of the model's files. The first call for a copy reads them all.
  virtual std::string content_hash() const = 0;
  virtual const ModelConfig& config() const = 0;
  virtual std::filesystem::path tokenizer_path() const = 0;
  // `name` lacks the "model." prefix: "layers.0.mlp.up_proj.weight", "embed_tokens.weight". Fails if the tensor is
  // missing or has another shape.
  virtual StoredTensor tensor(const std::string& name, const std::vector<int64_t>& shape) const = 0;
};

}  // namespace repjudge
