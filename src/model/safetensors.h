#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/tensor.h"

namespace repjudge {

using TensorMetadata = std::map<std::string, std::string>;

// A safetensors file whose header agrees with its size. Its tensors can be read for as long as it lives.
class SafetensorsFile {
 public:
  explicit SafetensorsFile(const std::filesystem::path& path);
  // `bytes` must outlive this. `origin` is what errors call them.
  SafetensorsFile(std::string_view bytes, std::string origin);

  const std::string& origin() const { return origin_; }
  const TensorMetadata& metadata() const { return metadata_; }
  bool contains(const std::string& name) const { return tensors_.contains(name) || unsupported_.contains(name); }
  // Of the bf16, f16 and f32 tensors, sorted.
  std::vector<std::string> names() const;
  // These fail if the tensor is missing, is not bf16, f16 or f32, or has another shape.
  const StoredTensor& tensor(const std::string& name) const;
  const StoredTensor& tensor(const std::string& name, const std::vector<int64_t>& shape) const;

 private:
  uint64_t checked_header_size(std::string_view start, uint64_t file_size) const;
  void read_header(std::string_view header, uint64_t file_size, const char* memory);

  std::string origin_;
  std::unique_ptr<File> file_;
  TensorMetadata metadata_;
  std::map<std::string, StoredTensor> tensors_;
  std::map<std::string, std::string> unsupported_;  // Each one's type. Harmless unless it is asked for.
};

}  // namespace repjudge
