#pragma once

#include <cstddef>

#include "compute/product_kernels.h"

namespace repjudge {

constexpr size_t kLargestHead = 256;

// How a query or key head is prepared: RMSNorm if there is a gain, then RoPE.
struct HeadRecipe {
  size_t size;
  size_t padded_size;  // A multiple of 32.
  const float* gain;
  float epsilon;
  const float* angles;  // [position][cosines, then sines]
};

// One key head's encoded keys and values, by slot. A run of tokens starts at an even slot.
struct KeyStore {
  Word* keys;      // [slot][word]
  Word* values;    // [slot / group][dimension], a word holding one dimension of neighbouring slots.
  float* factors;  // [slot][kKeyFactors]
};

constexpr size_t kKeyFactors = 4;

// Consecutive tokens' projections.
struct TokenRun {
  const float* projections;  // The first head in question, of the first token.
  size_t stride;
  size_t position;
};

struct SlotRange {
  size_t first, count;
};

// Up to `panel_queries` queries that share a key head. They are numbered token by token, then head by head.
struct QueryPanel {
  TokenRun tokens;
  size_t heads;
  size_t first_query, query_count;
  SlotRange earlier[2];  // Seen whole: the prefix and the parent.
  size_t own_slot;       // Where the tokens' own segment starts,
  size_t own_offset;     // and how far into it they do.
  float* out;
  size_t out_stride;
  float* entropy;  // May be null.
  size_t entropy_stride;
};

struct AttentionKernels {
  size_t numbers_per_word;
  size_t panel_queries;

  // A token's value lies `value_distance` floats behind its key.
  void (*store_keys)(const HeadRecipe& recipe, const TokenRun& tokens, size_t value_distance, SlotRange slots,
                     const KeyStore& store);
  void (*attend)(const HeadRecipe& recipe, const QueryPanel& panel, const KeyStore& store);
};

// Attention runs in 16-bit integers, except beside f32 products.
AttentionKernels attention_kernels(InstructionSet set, Precision precision);

}  // namespace repjudge
