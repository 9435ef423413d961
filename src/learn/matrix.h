#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/matrix_product.h"
#include "compute/workers.h"

namespace repjudge {

// Row-major numbers that own their memory.
struct Matrix {
  size_t rows = 0, columns = 0;
  std::vector<float> values;

  Matrix() = default;
  Matrix(size_t rows, size_t columns, float fill = 0) : rows(rows), columns(columns), values(rows * columns, fill) {}

  float& operator()(size_t row, size_t column) { return values[row * columns + column]; }
  float operator()(size_t row, size_t column) const { return values[row * columns + column]; }
  std::span<float> row(size_t index) { return {values.data() + index * columns, columns}; }
  std::span<const float> row(size_t index) const { return {values.data() + index * columns, columns}; }
  MatrixView<float> view() { return {values.data(), rows, columns, columns}; }
  MatrixView<const float> read() const { return {values.data(), rows, columns, columns}; }

  bool operator==(const Matrix&) const = default;
};

Matrix transposed(const Matrix& matrix);
Matrix take_rows(const Matrix& matrix, std::span<const size_t> rows);
// a * transpose(b)
Matrix times_transposed(const Matrix& a, const Matrix& b, ThreadPool* pool = nullptr);
// matrix * transpose(matrix), at half the cost.
Matrix gram_matrix(const Matrix& matrix, Workers workers = {});
Matrix single_row(std::span<const float> values);
bool all_finite(std::span<const float> values);
// Throws on NaN or infinity.
void require_finite(std::span<const float> features);

// Compressed rows: row r holds the entries from starts[r] up to starts[r + 1].
struct SparseMatrix {
  struct Entry {
    unsigned column;
    float value;
  };

  size_t columns = 0;
  std::vector<size_t> starts = {0};
  std::vector<Entry> entries;

  size_t rows() const { return starts.size() - 1; }
  void end_row() { starts.push_back(entries.size()); }
  std::span<const Entry> row(size_t index) const {
    return {entries.data() + starts[index], entries.data() + starts[index + 1]};
  }
};

}  // namespace repjudge
