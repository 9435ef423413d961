#pragma once

#include <cstdint>

namespace repjudge::gpu {

// For Hopper's products: a matrix in shared memory, in rows of 128 bytes whose 16-byte chunks are swizzled. Chunk c of
// row r is stored at c ^ (r % 8). Adding n to the result skips n chunks.
constexpr uint64_t describe_matrix(uint32_t address) {
  // Both strides are that of eight rows. A product here is never more than a row wide, so it needs no other.
  constexpr uint64_t kSwizzle128 = uint64_t{1} << 62, kStride = 1024 / 16;
  return kSwizzle128 | kStride << 32 | kStride << 16 | (address & 0x3FFFF) / 16;
}

}  // namespace repjudge::gpu
