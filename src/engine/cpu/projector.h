#pragma once

#include <span>
#include <vector>

#include "compute/matrix_product.h"
#include "engine/cpu/linear.h"

namespace repjudge {

// Shares out the work of linear layers among threads.
class Projector {
 public:
  Projector(const ProductKernels& kernels, float norm_epsilon, ThreadPool& threads);

  // Gives the layers memory that lasts as long as this object. Each is packed into it when first used, and balanced on
  // that first input.
  void keep_packed(std::span<Linear* const> layers);

  // Rows of `input` and `out` are padded to kWidthUnit, those of `input` with zeros.
  void project(MatrixView<float> input, Linear& layer, Finish finish, MatrixView<float> out);

 private:
  void pack(Linear& layer, MatrixView<float> sample);
  EncodedRows encode(MatrixView<float> input, const Linear& layer);

  const ProductKernels& kernels_;
  float norm_epsilon_;
  ThreadPool& threads_;
  std::vector<PackingScratch> scratch_;  // By worker.
  Buffer<Word> weights_, encoded_;
  Buffer<float> scales_;
};

}  // namespace repjudge
