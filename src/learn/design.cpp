#include "learn/design.h"

#include "learn/packed_matrix.h"
#include "learn/vectors.h"

namespace repjudge {
namespace {

class DenseDesign : public Design {
 public:
  DenseDesign(Matrix features, RowKind kind, std::span<const float> emphasis, Workers workers)
      : rows_(features.rows), standardizer_(Standardizer::fit(features, kind == RowKind::item)) {
    if (!emphasis.empty()) multiply_each(standardizer_.factor, emphasis);
    standardizer_.apply(features);
    for (size_t row = 0; row < features.rows; ++row) energy_ += dot(features.row(row), features.row(row));
    energy_ /= features.rows;
    by_feature_.emplace(transposed(features), workers);
    if (features.rows <= features.columns) {
      gram_.emplace(gram_matrix(features, workers), workers);
    } else {
      by_row_.emplace(features, workers);
    }
  }

  size_t rows() const override { return rows_; }
  double energy() const override { return energy_; }

  Matrix times_gram(const Matrix& vectors, Workers workers) const override {
    return gram_ ? gram_->apply(vectors, workers) : by_row_->apply(by_feature_->apply(vectors, workers), workers);
  }

  LinearModel combine_rows(const Matrix& duals, Workers workers) const override {
    LinearModel model{by_feature_->apply(duals, workers), std::vector<float>(duals.rows)};
    model.absorb(standardizer_);
    return model;
  }

 private:
  size_t rows_;
  Standardizer standardizer_;
  double energy_ = 0;
  std::optional<PackedMatrix> by_feature_;
  std::optional<PackedMatrix> gram_, by_row_;  // Only the smaller is kept.
};

class SparseDesign : public Design {
 public:
  explicit SparseDesign(SparseMatrix features) : features_(std::move(features)) {
    for (const SparseMatrix::Entry& entry : features_.entries) energy_ += entry.value * entry.value;
    energy_ /= rows();
  }

  size_t rows() const override { return features_.rows(); }
  double energy() const override { return energy_; }

  Matrix times_gram(const Matrix& vectors, Workers workers) const override {
    const Matrix sums = weighted_sums(vectors);
    Matrix products(rows(), vectors.rows);
    workers.for_each(rows(), [&](size_t row) {
      for (const auto [column, value] : features_.row(row)) add_scaled(products.row(row), value, sums.row(column));
    });
    return transposed(products);
  }

  LinearModel combine_rows(const Matrix& duals, Workers /*workers*/) const override {
    return {transposed(weighted_sums(duals)), std::vector<float>(duals.rows)};
  }

 private:
  // [feature][vector]
  Matrix weighted_sums(const Matrix& row_weights) const {
    const Matrix by_row = transposed(row_weights);
    Matrix sums(features_.columns, row_weights.rows);
    for (size_t row = 0; row < rows(); ++row) {
      for (const auto [column, value] : features_.row(row)) add_scaled(sums.row(column), value, by_row.row(row));
    }
    return sums;
  }

  SparseMatrix features_;
  double energy_ = 0;
};

}  // namespace

std::unique_ptr<Design> dense_design(Matrix features, RowKind kind, std::span<const float> emphasis, Workers workers) {
  return std::make_unique<DenseDesign>(std::move(features), kind, emphasis, workers);
}

std::unique_ptr<Design> sparse_design(SparseMatrix features) {
  return std::make_unique<SparseDesign>(std::move(features));
}

}  // namespace repjudge
