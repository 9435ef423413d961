#include "engine/cpu/projector.h"

#include <algorithm>

namespace repjudge {
namespace {

constexpr size_t kRowsPerEncoding = 8;

// A task is one panel against a block of rows. The block is tall enough to repay fetching the panel, and at the usual
// widths it stays in the second-level cache while the panels pass.
constexpr size_t kTallestBlock = 384;

// With fewer tasks a thread, some threads would wait long for the last ones.
constexpr size_t kTasksPerThread = 6;

}  // namespace

Projector::Projector(const ProductKernels& kernels, float norm_epsilon, ThreadPool& threads)
    : kernels_(kernels), norm_epsilon_(norm_epsilon), threads_(threads), scratch_(threads.size()) {}

void Projector::keep_packed(std::span<Linear* const> layers) {
  size_t words = 0;
  for (const Linear* layer : layers) words += layer->panel_count() * layer->panel_words();
  weights_.reserve(words);
  Word* next = weights_.data();
  for (Linear* layer : layers) {
    layer->panels = next;
    next += layer->panel_count() * layer->panel_words();
  }
}

void Projector::pack(Linear& layer, MatrixView<float> sample) {
  layer.balance(sample);
  threads_.for_each(layer.panel_count(), [&](size_t index, int worker) {
    layer.pack(index, scratch_[worker], layer.panels + index * layer.panel_words());
  });
  layer.packed = true;
}

EncodedRows Projector::encode(MatrixView<float> input, const Linear& layer) {
  const size_t width = layer.padded_inputs();
  // The extra cache line keeps a tile's rows out of one cache set when the width is a power of two.
  const size_t stride = width / kernels_.numbers_per_word + 16;
  encoded_.reserve(round_up(input.rows, kernels_.tile_rows) * stride);
  scales_.reserve(input.rows);
  threads_.for_each(divide_up(input.rows, kRowsPerEncoding), [&](size_t task, int worker) {
    Buffer<float>& scratch = scratch_[worker].row;
    scratch.reserve(width);
    for (size_t row = task * kRowsPerEncoding; row < std::min(input.rows, (task + 1) * kRowsPerEncoding); ++row) {
      scales_.data()[row] = kernels_.encode_input(input.row(row), width, layer.norm_gain(), input.columns,
                                                  norm_epsilon_, scratch.data(), encoded_.data() + row * stride);
    }
  });
  return {encoded_.data(), stride, scales_.data(), input.rows};
}

void Projector::project(MatrixView<float> input, Linear& layer, Finish finish, MatrixView<float> out) {
  if (layer.panels != nullptr && !layer.packed) pack(layer, input);
  const EncodedRows rows = encode(input, layer);

  const size_t panels = layer.panel_count();
  // A panel that is packed on the spot meets all the rows.
  const size_t wanted_blocks = layer.panels == nullptr ? 1
                                                       : std::max(divide_up(rows.count, kTallestBlock),
                                                                  divide_up(kTasksPerThread * threads_.size(), panels));
  const size_t block_rows = round_up(divide_up(rows.count, wanted_blocks), kernels_.tile_rows);

  threads_.for_each(divide_up(rows.count, block_rows) * panels, [&](size_t task, int worker) {
    const size_t first = task / panels * block_rows, index = task % panels;
    Product product{.rows = {rows.words + first * rows.stride, rows.stride, rows.scales + first,
                             std::min(block_rows, rows.count - first)},
                    .width = layer.padded_inputs(),
                    .finish = finish,
                    .out = out.row(first) + index * layer.outputs_per_panel(),
                    .out_stride = out.stride};
    if (layer.panels != nullptr) {
      product.panel = layer.panels + index * layer.panel_words();
      product.next_panel = layer.panels + (index + 1) % panels * layer.panel_words();
    } else {
      PackingScratch& scratch = scratch_[worker];
      scratch.panel.reserve(layer.panel_words());
      layer.pack(index, scratch, scratch.panel.data());
      product.panel = product.next_panel = scratch.panel.data();
    }
    kernels_.multiply(product);
  });
}

}  // namespace repjudge
