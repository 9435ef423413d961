#include "engine/cpu/linear.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "engine/balance.h"

namespace repjudge {

void RowLoader::fetch(const StoredTensor& matrix, size_t first_row, size_t rows) {
  matrix_ = &matrix;
  const size_t width = matrix.shape[1], bytes = rows * width * size_of(matrix.type);
  raw_.reserve(bytes);
  matrix.read_raw(first_row * width, {raw_.data(), bytes});
}

void RowLoader::widen(const ProductKernels& kernels, size_t fetched_row, float* out, size_t padded_width) const {
  const size_t width = matrix_->shape[1];
  const std::byte* row = raw_.data() + fetched_row * width * size_of(matrix_->type);
  if (matrix_->type == StoredType::f32) {
    std::memcpy(out, row, width * sizeof(float));
  } else {
    const auto convert = matrix_->type == StoredType::bf16 ? kernels.widen_bf16 : kernels.widen_f16;
    convert(reinterpret_cast<const uint16_t*>(row), width, out);
  }
  std::fill(out + width, out + padded_width, 0.0F);
}

Linear::Linear(std::vector<const StoredLinear*> parts, bool gated, std::span<const float> norm_gain,
               const ProductKernels& kernels)
    : parts_(std::move(parts)),
      gated_(gated),
      kernels_(&kernels),
      padded_inputs_(round_up(parts_.front()->inputs(), kWidthUnit)),
      norm_gain_(norm_gain.begin(), norm_gain.end()) {
  if (!norm_gain_.empty()) norm_gain_.resize(padded_inputs_);
  size_t outputs = 0;
  for (const StoredLinear* part : parts_) outputs += part->outputs();
  panel_count_ = divide_up(outputs, kernels.panel_rows);
}

void Linear::balance(MatrixView<float> sample) {
  if (!norm_gain_.empty()) column_factors_ = balance_gain(sample, norm_gain_);
}

void Linear::pack(size_t index, PackingScratch& scratch, Word* panel) const {
  const size_t words = padded_inputs_ / kernels_->numbers_per_word;
  scratch.row.reserve(padded_inputs_);
  scratch.encoded.reserve(kernels_->panel_rows * words);
  // Rows past the last output stay zero.
  std::fill_n(scratch.encoded.data(), index + 1 == panel_count_ ? kernels_->panel_rows * words : 0, 0);
  std::array<float, kWidthUnit> scales{}, biases{};

  const size_t begin = index * outputs_per_panel(), end = begin + outputs_per_panel();
  size_t part_begin = 0, panel_begin = 0;
  for (const StoredLinear* part : parts_) {
    const size_t first = std::max(begin, part_begin), last = std::min(end, part_begin + part->outputs());
    if (first < last) scratch.loader.fetch(part->matrix, first - part_begin, last - first);
    for (size_t output = first; output < last; ++output) {
      const size_t row = panel_begin + output - begin;
      scratch.loader.widen(*kernels_, output - first, scratch.row.data(), padded_inputs_);
      for (size_t i = 0; i < column_factors_.size(); ++i) scratch.row.data()[i] *= column_factors_[i];
      scales[row] = kernels_->encode_weights(scratch.row.data(), padded_inputs_, scratch.encoded.data() + row * words);
      if (!std::isfinite(scales[row])) part->matrix.fail_not_finite();
      if (!part->bias.empty()) biases[row] = part->bias[output - part_begin];
    }
    if (gated_) {
      panel_begin += outputs_per_panel();
    } else {
      part_begin += part->outputs();
    }
  }
  kernels_->pack_panel(scratch.encoded.data(), padded_inputs_, scales.data(), biases.data(), panel);
}

}  // namespace repjudge
