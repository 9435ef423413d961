#include "learn/pca.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "learn/vectors.h"

namespace repjudge {
namespace {

constexpr size_t spare_directions = 14;
constexpr int power_steps = 5;
constexpr float rounding = 1e-5;  // Anything that shrinks below this share of its size is taken for zero.

// Modified Gram-Schmidt. A row that depends on those above it becomes zeros.
void orthonormalize(Matrix& vectors) {
  for (size_t index = 0; index < vectors.rows; ++index) {
    const std::span<float> vector = vectors.row(index);
    const float before = std::sqrt(dot(vector, vector));
    for (size_t earlier = 0; earlier < index; ++earlier) {
      add_scaled(vector, -dot(vector, vectors.row(earlier)), vectors.row(earlier));
    }
    const float after = std::sqrt(dot(vector, vector));
    scale(vector, after > rounding * before ? 1 / after : 0);
  }
}

// Orthonormal rows that span the leading eigenvectors, by subspace iteration (Halko, Martinsson and Tropp, 2011).
Matrix leading_subspace(const Matrix& gram, size_t count, Workers workers) {
  Matrix basis(std::min(count + spare_directions, gram.rows), gram.rows);
  if (basis.rows == gram.rows) {
    for (size_t index = 0; index < basis.rows; ++index) basis(index, index) = 1;
    return basis;
  }
  Random random(0);
  for (float& value : basis.values) value = static_cast<float>(random.uniform() - 0.5);
  for (int step = 0; step < power_steps; ++step) {
    workers.stop_if_cancelled();
    basis = times_transposed(basis, gram, workers.pool);
    orthonormalize(basis);
  }
  return basis;
}

// The variances are the eigenvalues.
Components leading_eigenvectors(const Matrix& gram, size_t count, Workers workers) {
  const Matrix basis = leading_subspace(gram, count, workers);
  const Matrix reduced = times_transposed(times_transposed(basis, gram, workers.pool), basis);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(
      Eigen::MatrixXf::Map(reduced.values.data(), reduced.rows, reduced.rows));

  Matrix mixtures(count, basis.rows);
  std::vector<float> eigenvalues(count);
  for (size_t index = 0; index < std::min(count, basis.rows); ++index) {
    const Eigen::Index source = basis.rows - 1 - index;  // Eigen's order is ascending.
    if (!(solver.eigenvalues()[source] > rounding * eigenvalues[0])) break;
    eigenvalues[index] = solver.eigenvalues()[source];
    std::copy_n(solver.eigenvectors().col(source).data(), basis.rows, mixtures.row(index).begin());
  }
  return {times_transposed(mixtures, transposed(basis)), std::move(eigenvalues)};
}

}  // namespace

Components principal_components(const Matrix& centred, size_t count, Workers workers) {
  if (centred.values.empty()) return {Matrix(count, centred.columns), std::vector<float>(count)};
  const Matrix by_feature = transposed(centred);
  const bool over_rows = centred.rows < centred.columns;
  Components result = leading_eigenvectors(gram_matrix(over_rows ? centred : by_feature, workers), count, workers);
  if (over_rows) result.directions = times_transposed(result.directions, by_feature, workers.pool);
  for (size_t index = 0; index < count; ++index) {
    float& variance = result.variances[index];
    if (variance == 0) continue;
    if (over_rows) scale(result.directions.row(index), 1 / std::sqrt(variance));
    variance /= centred.rows;
  }
  return result;
}

}  // namespace repjudge
