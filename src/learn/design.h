#pragma once

#include <memory>
#include <span>

#include "compute/workers.h"
#include "learn/linear_model.h"
#include "learn/matrix.h"

namespace repjudge {

// Features made ready for any number of ridge fits. Making them ready involves no label.
class Design {
 public:
  virtual ~Design() = default;

  virtual size_t rows() const = 0;
  // The mean squared length of a row.
  virtual double energy() const = 0;
  // Multiplies each row of `vectors` by the Gram matrix.
  virtual Matrix times_gram(const Matrix& vectors, Workers workers) const = 0;
  // The model, on the features as they were given, that weighs the rows by each row of `duals`.
  virtual LinearModel combine_rows(const Matrix& duals, Workers workers) const = 0;
};

enum class RowKind {
  item,
  difference,  // One item's features less another's. They are scaled but not centred.
};

// Standardises each column, then multiplies it by its `emphasis`, if any: one telling feature among thousands needs a
// lighter penalty than they do.
std::unique_ptr<Design> dense_design(Matrix features, RowKind kind = RowKind::item,
                                     std::span<const float> emphasis = {}, Workers workers = {});
// Takes the values as they are.
std::unique_ptr<Design> sparse_design(SparseMatrix features);

}  // namespace repjudge
