#include "learn/matrix.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.h"

namespace repjudge {
namespace {

// In strips of rows that stay in the cache while their columns are walked.
void transpose(MatrixView<const float> from, MatrixView<float> to) {
  constexpr size_t strip = 16;
  for (size_t top = 0; top < from.rows; top += strip) {
    const size_t bottom = std::min(top + strip, from.rows);
    for (size_t column = 0; column < from.columns; ++column) {
#pragma GCC unroll 4
      for (size_t row = top; row < bottom; ++row)
        to.data[column * to.stride + row] = from.data[row * from.stride + column];
    }
  }
}

}  // namespace

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.columns, matrix.rows);
  transpose(matrix.read(), result.view());
  return result;
}

Matrix take_rows(const Matrix& matrix, std::span<const size_t> rows) {
  Matrix result(rows.size(), matrix.columns);
  for (size_t place = 0; place < rows.size(); ++place)
    std::ranges::copy(matrix.row(rows[place]), result.row(place).begin());
  return result;
}

Matrix times_transposed(const Matrix& a, const Matrix& b, ThreadPool* pool) {
  Matrix result(a.rows, b.rows);
  if (a.columns > 0 && !result.values.empty()) multiply_transposed(a.read(), b.read(), result.view(), pool);
  return result;
}

Matrix gram_matrix(const Matrix& matrix, Workers workers) {
  const size_t size = matrix.rows, width = matrix.columns, band = size < 1024 ? 128 : 512;
  Matrix gram(size, size);
  if (width == 0) return gram;
  for (size_t top = 0; top < size; top += band) {
    workers.stop_if_cancelled();
    // One band of columns from the diagonal down, then its mirror image.
    const size_t columns = std::min(band, size - top), rows = size - top;
    const float* first = matrix.row(top).data();
    float* corner = &gram(top, top);
    multiply_transposed({first, rows, width, width}, {first, columns, width, width}, {corner, rows, columns, size},
                        workers.pool);
    if (rows == columns) break;
    transpose({corner + columns * size, rows - columns, columns, size},
              {corner + columns, columns, rows - columns, size});
  }
  return gram;
}

Matrix single_row(std::span<const float> values) {
  Matrix result(1, values.size());
  std::ranges::copy(values, result.values.begin());
  return result;
}

bool all_finite(std::span<const float> values) {
  int finite = 1;
#pragma omp simd reduction(& : finite)
  for (size_t i = 0; i < values.size(); ++i) finite &= std::abs(values[i]) <= std::numeric_limits<float>::max();
  return finite;
}

void require_finite(std::span<const float> features) {
  if (!all_finite(features)) fail(ErrorKind::model, "a feature is NaN or infinite, so nothing can be fitted to it");
}

}  // namespace repjudge
