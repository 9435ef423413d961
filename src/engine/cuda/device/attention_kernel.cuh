#pragma once

// Streaming causal attention on tensor cores. A block takes one tile of queries for one head, 16 to a warp. In a
// fragment, lane 4 * r + c holds columns 2c and 2c + 1 of rows r and r + 8. Scores are in powers of two.

#include "engine/cuda/device/row_kernels.cuh"

namespace repjudge::gpu {

constexpr int kBlockKeys = 64;
constexpr float kMasked = -1e30F;

struct KeyBlock {
  int slot, count;
  int offset;  // Of its first key in the queries' own segment; far below zero for keys that every query sees.
};

// The tile's keys in blocks: the prefix's, the parent's, then its own segment's. Past the last, the count is not
// positive.
__device__ __forceinline__ KeyBlock key_block(const QueryTile& tile, int prefix_count, int index) {
  int start = index * kBlockKeys;
  if (start < prefix_count) return {start, min(kBlockKeys, prefix_count - start), -kBlockKeys};
  start -= (prefix_count + kBlockKeys - 1) / kBlockKeys * kBlockKeys;
  if (start < tile.parent_count)
    return {tile.parent_slot + start, min(kBlockKeys, tile.parent_count - start), -kBlockKeys};
  start -= (tile.parent_count + kBlockKeys - 1) / kBlockKeys * kBlockKeys;
  return {tile.own_slot + start, min(kBlockKeys, tile.own_offset + tile.count - start), start};
}

// The eight extra numbers put the rows of a fragment in different banks.
template <int Size>
using SharedHeads = Bf16[kBlockKeys][Size + 8];

template <int Size>
__device__ __forceinline__ void start_fetching(SharedHeads<Size>& to, const Bf16* heads, int head_count,
                                               KeyBlock block) {
#pragma unroll
  for (int turn = 0; turn < kBlockKeys * Size / 8 / kBlockThreads; ++turn) {
    const int at = (turn * kBlockThreads + threadIdx.x) * 8, key = at / Size;
    const size_t slot = block.slot + min(key, block.count - 1);
    start_copy(&to[key][at % Size], heads + slot * head_count * Size + at % Size, key < block.count);
  }
}

// Combines over the four lanes that share a row.
__device__ __forceinline__ float row_max(float value) {
  value = fmaxf(value, from_lane_xor(value, 1));
  return fmaxf(value, from_lane_xor(value, 2));
}
__device__ __forceinline__ float row_sum(float value) {
  value += from_lane_xor(value, 1);
  return value + from_lane_xor(value, 2);
}

// One lane's share of a row's softmax so far.
struct RunningRow {
  float peak = kMasked, total = 0, weighted_scores = 0;
};

// Turns the scores of row `side` (0 or 1) into weights, and returns the factor that brings older sums to the new peak.
__device__ __forceinline__ float weigh(float (&scores)[kBlockKeys / 8][4], int side, int visible, float scale,
                                       RunningRow& row) {
  float peak = row.peak;
#pragma unroll
  for (int i = 0; i < kBlockKeys / 4; ++i) {
    float& score = scores[i / 2][2 * side + i % 2];
    score = i / 2 * 8 + static_cast<int>(threadIdx.x % 4) * 2 + i % 2 < visible ? score * scale : kMasked;
    peak = fmaxf(peak, score);
  }
  peak = row_max(peak);
  const float old_share = exp2f(row.peak - peak);
  row = {peak, row.total * old_share, row.weighted_scores * old_share};
#pragma unroll
  for (int i = 0; i < kBlockKeys / 4; ++i) {
    float& score = scores[i / 2][2 * side + i % 2];
    const float weight = exp2f(score - peak);
    row.total += weight;
    row.weighted_scores += weight * score;
    score = weight;
  }
  return old_share;
}

template <int Size>
static __global__ void __launch_bounds__(kBlockThreads) attend(Attending step) {
  alignas(16) __shared__ SharedHeads<Size> keys;
  alignas(16) __shared__ SharedHeads<Size> values;
  const HeadShape shape = step.shape;
  const QueryTile tile = step.tiles[blockIdx.x / shape.query_heads];
  const int head = blockIdx.x % shape.query_heads, lane = threadIdx.x % kWarp;
  const int key_head_start = head / (shape.query_heads / shape.key_heads) * Size;
  const int first_query = threadIdx.x / kWarp * 16 + lane / 4, first_column = lane % 4 * 2;

  KeyBlock block = key_block(tile, step.prefix_count, 0);
  start_fetching<Size>(keys, step.keys + key_head_start, shape.key_heads, block);

  // Rows past the tile's end repeat its last query, and are not written.
  uint32_t queries[Size / 16][4];
#pragma unroll
  for (int i = 0; i < Size / 4; ++i) {
    const size_t token = tile.first_token + min(first_query + i % 2 * 8, tile.count - 1);
    const Bf16* query = step.queries + (token * shape.query_heads + head) * Size;
    queries[i / 4][i % 4] = *reinterpret_cast<const uint32_t*>(query + i / 2 * 8 + first_column);
  }

  const float scale = 1.44269504F / sqrtf(shape.size);
  float mixed[Size / 8][4] = {};
  RunningRow rows[2];
  for (int index = 1; block.count > 0; ++index) {
    // Values arrive while scores are computed, and the next keys while values are mixed.
    finish_copies();
    __syncthreads();
    start_fetching<Size>(values, step.values + key_head_start, shape.key_heads, block);
    float scores[kBlockKeys / 8][4] = {};
#pragma unroll
    for (int part = 0; part < Size / 32; ++part) {
#pragma unroll
      for (int group = 0; group < kBlockKeys / 8; ++group) {
        uint32_t key[4];
        load_fragments<false>(key, &keys[group * 8 + lane % 8][part * 32 + lane / 8 * 8]);
        multiply_fragments(scores[group], queries[2 * part], key[0], key[1]);
        multiply_fragments(scores[group], queries[2 * part + 1], key[2], key[3]);
      }
    }
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const int visible = min(block.count, tile.own_offset + first_query + 8 * side + 1 - block.offset);
      const float old_share = weigh(scores, side, visible, scale, rows[side]);
#pragma unroll
      for (int i = 0; i < Size / 4; ++i) mixed[i / 2][2 * side + i % 2] *= old_share;
    }

    finish_copies();
    __syncthreads();
    block = key_block(tile, step.prefix_count, index);
    if (block.count > 0) start_fetching<Size>(keys, step.keys + key_head_start, shape.key_heads, block);
#pragma unroll
    for (int group = 0; group < kBlockKeys / 16; ++group) {
      const float (&early)[4] = scores[2 * group], (&late)[4] = scores[2 * group + 1];
      const uint32_t weights[4] = {pack_bf16(early[0], early[1]), pack_bf16(early[2], early[3]),
                                   pack_bf16(late[0], late[1]), pack_bf16(late[2], late[3])};
#pragma unroll
      for (int part = 0; part < Size / 16; ++part) {
        uint32_t value[4];
        load_fragments<true>(value, &values[group * 16 + lane % 16][part * 16 + lane / 16 * 8]);
        multiply_fragments(mixed[2 * part], weights, value[0], value[1]);
        multiply_fragments(mixed[2 * part + 1], weights, value[2], value[3]);
      }
    }
  }

#pragma unroll
  for (int side = 0; side < 2; ++side) {
    const float total = row_sum(rows[side].total), weighted_scores = row_sum(rows[side].weighted_scores);
    if (first_query + 8 * side >= tile.count) continue;
    const size_t token = tile.first_token + first_query + 8 * side;
    Bf16* out = step.out + token * step.out_stride + head * shape.size;
#pragma unroll
    for (int part = 0; part < Size / 8; ++part) {
      if (part * 8 + first_column >= shape.size) continue;
      *reinterpret_cast<uint32_t*>(out + part * 8 + first_column) =
          pack_bf16(mixed[part][2 * side] / total, mixed[part][2 * side + 1] / total);
    }
    if (step.entropy == nullptr || first_column != 0) continue;
    step.entropy[token * shape.query_heads + head] =
        0.69314718F * (log2f(total) + rows[side].peak - weighted_scores / total);
  }
}

}  // namespace repjudge::gpu
