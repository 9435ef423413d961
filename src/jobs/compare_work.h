#pragma once

#include "jobs/compare_tally.h"
#include "jobs/comparer.h"
#include "jobs/job_loop.h"
#include "jobs/release_gate.h"
#include "jobs/rival_file.h"

namespace repjudge {

// Compares each row's two answers. With `rivals`, the second comes from that file and is written beside the row.
class CompareWork final : public RowWork {
 public:
  CompareWork(Comparer& comparer, const RivalFile* rivals, CompareTally& tally, ReleaseGate* gate)
      : comparer_(comparer), rivals_(rivals), tally_(tally), gate_(gate), details_(comparer.detail_columns()) {}

  std::vector<Column> columns() const override;
  std::string fingerprint() const override;
  Pace pace() const override { return comparer_.pace(); }
  std::vector<RowResult> run(std::span<const std::vector<Example>> rows, Observer& observer) override;
  void tally(const RowBatch& batch, size_t row, std::span<const Example> examples, const Values& output) override;

 private:
  Example pair_in(std::span<const Example> row) const;
  Values cells_of(const Example& pair, Comparison comparison) const;
  Comparison comparison_in(std::span<const Value> cells) const;

  Comparer& comparer_;
  const RivalFile* rivals_;
  CompareTally& tally_;
  ReleaseGate* gate_;  // May be null.
  std::vector<Column> details_;
};

}  // namespace repjudge
