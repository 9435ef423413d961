#pragma once

#include <cstddef>
#include <type_traits>

#include "compute/thread_pool.h"

namespace repjudge {

// Row-major numbers that someone else owns.
template <class T>
struct MatrixView {
  T* data;
  size_t rows, columns, stride;

  T* row(size_t index) const { return data + index * stride; }

  operator MatrixView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, columns, stride};
  }
};

// out = a * transpose(b). A null pool means this thread only; the result is the same bits either way.
void multiply_transposed(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> out, ThreadPool* pool);

// out += factor * a * transpose(b)
void add_product_transposed(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> out, float factor,
                            ThreadPool* pool);

}  // namespace repjudge
