#pragma once

#include <span>
#include <vector>

#include "compute/matrix_product.h"
#include "engine/cpu/linear.h"
#include "repjudge/observer.h"

namespace repjudge {

// Shares out the work of linear layers among threads.
class Projector {
 public:
  Projector(const ProductKernels& kernels, float norm_epsilon, ThreadPool& threads);

  // Packs the layers once, into memory that lasts as long as this object.
  void keep_packed(std::span<Linear* const> layers, Observer& observer);

  // Puts `input` through RMSNorm, if there is a `gain`, and then through the layer. Rows of `input` and `out` are
  // padded to kWidthUnit, those of `input` with zeros.
  void project(MatrixView<float> input, std::span<const float> gain, const Linear& layer, Finish finish,
               MatrixView<float> out);

 private:
  EncodedRows encode(MatrixView<float> input, std::span<const float> gain, size_t width);

  const ProductKernels& kernels_;
  float norm_epsilon_;
  ThreadPool& threads_;
  std::vector<PackingScratch> scratch_;  // By worker.
  Buffer<Word> weights_, encoded_;
  Buffer<float> scales_;
  std::vector<float> padded_gain_;
};

}  // namespace repjudge
