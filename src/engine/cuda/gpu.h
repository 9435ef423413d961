#pragma once

// What the CUDA plug-in offers. Only the plug-in links NVIDIA's libraries, so the program runs where they are missing.
// All calls go to one stream, in order, and pointers in their arguments are the device's. Widths and strides are
// multiples of 8 unless they are called true. A failure is an Error.

#include <cstddef>
#include <cstdint>

namespace repjudge::gpu {

using Bf16 = uint16_t;

struct Embedding {
  const Bf16* table;
  const int32_t* ids;
  float* out;
  int tokens, width;
};

struct Normalization {
  float* rows;
  const float* gain;
  Bf16* out;  // Null to normalise in place.
  int tokens, width, true_width;
  float epsilon;
};

// out = input * transpose(weights), all row-major. It is stored to `out`, or else added to `sums`.
struct Multiplication {
  const Bf16 *input, *weights;
  Bf16* out;
  float* sums;
  int tokens, inputs, outputs;
};

struct BiasAddition {
  float* rows;
  const float* bias;
  int tokens, width;
};

// out = silu(first half of a row) * second half
struct Gating {
  const Bf16* rows;
  const float* bias;  // May be null.
  Bf16* out;
  int tokens, width;
};

struct HeadShape {
  int query_heads, key_heads;
  int size, padded_size;  // The latter is 64 or 128.
};

// Adds biases, normalises and rotates, giving heads as [token][head][padded_size].
struct HeadPreparation {
  HeadShape shape;
  const Bf16* projections;
  int stride;
  const float *bias, *query_gain, *key_gain;  // Each may be null.
  float epsilon;
  const float* angles;
  const int32_t* positions;
  Bf16 *queries, *keys, *values;  // `queries` may be null.
  int tokens;
};

constexpr int kTileQueries = 64;

// Consecutive queries of one segment. Slots index keys and values.
struct QueryTile {
  int first_token, count;
  int parent_slot, parent_count;
  int own_slot, own_offset;  // Where the segment starts, and how far into it the tile does.
};

struct Attending {
  HeadShape shape;
  const QueryTile* tiles;
  int tile_count;
  int prefix_count;
  const Bf16 *queries, *keys, *values;
  Bf16* out;
  int out_stride;
  float* entropy;  // [token][head]; may be null.
};

struct TokenRange {
  int begin, end;
};

// The sum, the last, the least or the greatest over each range.
struct Pooler {
  enum Kind { sum, last, least, greatest };

  Kind kind;
  const float* rows;
  const TokenRange* ranges;
  float* out;
  int range_count, width, true_width, out_stride;
};

class Device {
 public:
  virtual ~Device() = default;

  // Zeroed memory, or null if there is not enough.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  // `from` may be reused on return.
  virtual void upload(const void* from, size_t bytes, void* to) = 0;
  // Waits for all earlier work.
  virtual void download(const void* from, size_t bytes, void* to) = 0;

  virtual void run(const Multiplication& step) = 0;
  virtual void run(const Embedding& step) = 0;
  virtual void run(const Normalization& step) = 0;
  virtual void run(const BiasAddition& step) = 0;
  virtual void run(const Gating& step) = 0;
  virtual void run(const HeadPreparation& step) = 0;
  virtual void run(const Attending& step) = 0;
  virtual void run(const Pooler& step) = 0;
};

}  // namespace repjudge::gpu

// The plug-in's one symbol. The caller owns the device.
extern "C" __attribute__((visibility("default"))) repjudge::gpu::Device* repjudge_open_gpu();
