#pragma once

#include <cstddef>
#include <cstdint>

// What the readers refuse. docs/files.md states them.
namespace repjudge::limits {

constexpr size_t row_bytes = 64 << 20;
constexpr int nesting = 128;
constexpr size_t columns = 16384;  // As many as a spreadsheet has.

// Text packs about 5 to 1. Unpacking stops only when both of these are passed.
constexpr uint64_t unpacked_bytes = 1 << 30;
constexpr uint64_t packing_ratio = 200;

constexpr bool unpacks_too_far(uint64_t packed, uint64_t unpacked) {
  return unpacked > unpacked_bytes && unpacked / packing_ratio > packed;
}

}  // namespace repjudge::limits
