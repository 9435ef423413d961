#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/instruction_set.h"

namespace repjudge {

// Encoded numbers travel in 32-bit words: one f32, two of 16 bits, or four of 8.
using Word = int32_t;

enum class Precision { int8, bf16, f32 };

// Row widths are padded with zeros to a multiple of this. It is also the width of the int8 rotation.
constexpr size_t kWidthUnit = 64;

// The left operand of a product. Its storage goes on to a multiple of `tile_rows`.
struct EncodedRows {
  const Word* words;
  size_t stride;
  const float* scales;
  size_t count;
};

// What becomes of a tile of results while it is still in registers.
enum class Finish {
  store,
  add,
  gate,  // Stores silu(first half of the panel) * second half.
};

struct Product {
  EncodedRows rows;
  const Word* panel;
  const Word* next_panel;  // Fetched into the cache meanwhile.
  size_t width;
  Finish finish;
  float* out;
  size_t out_stride;
};

// Matrix products for one precision on one instruction set. The right operand is packed in panels, each of which holds
// `panel_rows` of its rows, interleaved, behind their scales and biases.
struct ProductKernels {
  size_t numbers_per_word;
  size_t tile_rows;
  size_t panel_rows;

  // Encodes a row of the left operand and returns its scale, which is not finite if the row is not. With a `gain`, the
  // row first goes through RMSNorm over `true_width` numbers. `scratch` holds `width` floats.
  float (*encode_input)(const float* row, size_t width, const float* gain, size_t true_width, float epsilon,
                        float* scratch, Word* out);
  // The same for a row of the right operand, which it may overwrite.
  float (*encode_weights)(float* row, size_t width, Word* out);
  // Interleaves `panel_rows` consecutive encoded rows.
  void (*pack_panel)(const Word* rows, size_t width, const float* scales, const float* biases, Word* panel);
  void (*multiply)(const Product& product);

  // These convert `count` numbers, rounded up to a whole vector.
  void (*widen_bf16)(const uint16_t* in, size_t count, float* out);
  void (*widen_f16)(const uint16_t* in, size_t count, float* out);

  size_t panel_words(size_t width) const { return (kPanelHeaderRows + width / numbers_per_word) * panel_rows; }

  static constexpr size_t kPanelHeaderRows = 3;
};

ProductKernels product_kernels(InstructionSet set, Precision precision);

}  // namespace repjudge
