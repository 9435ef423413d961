#pragma once

#include "compute/buffer.h"
#include "compute/product_kernels.h"
#include "learn/matrix.h"

namespace repjudge {

// A large matrix that a few vectors are multiplied by again and again. It is laid out for the kernels once, which costs
// more than such a product does.
class PackedMatrix {
 public:
  PackedMatrix(const Matrix& matrix, Workers workers);

  // vectors * transpose(matrix)
  Matrix apply(const Matrix& vectors, Workers workers) const;

 private:
  Word* panel(size_t band, size_t block) const;

  ProductKernels kernels_;
  size_t rows_, bands_, depth_, blocks_;  // A panel holds one band of rows by one block of `depth_` columns.
  Buffer<Word> panels_;
};

}  // namespace repjudge
