#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/reading.h"

namespace repjudge {

// Tokens that were read earlier and come before every sequence of a batch.
struct Prefix {
  size_t length = 0;
  uint64_t serial = 0;  // Differs between prefixes, so that a back end can tell which one it holds.
  std::vector<std::vector<float>> projections;  // [block][token][qkv], before any head norm or rotation.
};

// Consecutive tokens of a batch. They attend to the prefix, to all of their parent, and causally among themselves.
struct Segment {
  size_t first = 0, length = 0;
  size_t position = 0;  // Of its first token.
  std::optional<size_t> parent;
};

// Sequences packed end to end, with no padding. A parent comes before its children, and has no parent itself.
struct Batch {
  const Prefix* prefix = nullptr;
  std::vector<int32_t> tokens;
  std::vector<Segment> segments;

  // Returns the new segment's index.
  size_t add(std::span<const int32_t> ids, std::optional<size_t> parent = std::nullopt);
  // One more than its last position.
  size_t positions() const;
};

// The part of a segment that falls in a slice.
struct Piece {
  size_t segment = 0;
  size_t offset = 0, length = 0;
};

// The tokens that go through a block together. Only these need scratch memory, however long a row is.
struct Slice {
  size_t first = 0, length = 0;
  std::vector<Piece> pieces;
};

// A piece starts at a multiple of this within its segment, so that kernels may take tokens in groups.
constexpr size_t kPieceUnit = 16;

// Cuts a batch into slices of about equal length, none much over `most_tokens`.
std::vector<Slice> slices_of(const Batch& batch, size_t most_tokens);

}  // namespace repjudge
