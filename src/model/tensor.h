#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace repjudge {

enum class StoredType { f32, f16, bf16 };

constexpr size_t size_of(StoredType type) { return type == StoredType::f32 ? 4 : 2; }

// A row-major tensor that stays on disk: reading it, and not mapping it, keeps it out of the process's memory.
struct StoredTensor {
  std::string name;
  StoredType type = StoredType::f32;
  std::vector<int64_t> shape;
  const File* file = nullptr;
  uint64_t offset = 0;

  // Elements from `first` on, as stored. Threads may call it at once.
  void read_raw(uint64_t first, std::span<std::byte> out) const { file->read_at(offset + first * size_of(type), out); }
  // The whole tensor. Refuses NaN and infinity, naming the file and the tensor.
  std::vector<float> read_floats() const;
};

}  // namespace repjudge
