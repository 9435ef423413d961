#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace repjudge {

enum class StoredType { f32, f16, bf16 };

constexpr size_t size_of(StoredType type) { return type == StoredType::f32 ? 4 : 2; }

inline float from_bf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// A row-major tensor that stays on disk: reading it, and not mapping it, keeps it out of the process's memory.
struct StoredTensor {
  std::string name;
  StoredType type = StoredType::f32;
  std::vector<int64_t> shape;
  const File* file = nullptr;
  const char* memory = nullptr;  // In place of `file`, for a file that is part of the program.
  uint64_t offset = 0;
  std::string origin;  // What errors call the file.

  uint64_t element_count() const;
  // Elements from `first` on, as stored or as finite floats. Threads may call these at once.
  void read_raw(uint64_t first, std::span<std::byte> out) const;
  void read_floats(uint64_t first, std::span<float> out) const;
  // The whole tensor. Refuses NaN and infinity, naming the file and the tensor.
  std::vector<float> read_floats() const;
  [[noreturn]] void fail_not_finite() const;
};

}  // namespace repjudge
