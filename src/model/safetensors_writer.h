#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "model/safetensors.h"

namespace repjudge {

struct FloatTensor {
  std::string name;
  std::vector<int64_t> shape;
  std::span<const float> values;
};

// A whole safetensors file of f32 tensors. The same arguments give the same bytes.
std::string safetensors_bytes(const std::vector<FloatTensor>& tensors, const TensorMetadata& metadata);

// Writes f32 tensors of shape [rows, width] a row at a time, in constant memory, with no need to know how many rows
// will come. The file appears only on commit().
class SafetensorsRowWriter {
 public:
  struct Column {
    std::string name;
    int64_t width = 0;
  };

  SafetensorsRowWriter(const std::filesystem::path& path, std::vector<Column> columns);
  // One row of every column, end to end in their order.
  void append(std::span<const float> row);
  void commit(const TensorMetadata& metadata);

 private:
  std::vector<Column> columns_;
  size_t row_width_ = 0;
  int64_t rows_ = 0;
  AtomicFile output_;
  AtomicFile spool_;  // The rows as they came; never committed.
};

}  // namespace repjudge
