#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "report/estimates.h"
#include "stats/numbering.h"

namespace repjudge {

// How many scores lie nearest each of some evenly spaced values.
struct Histogram {
  explicit Histogram(const Scale& range);
  void add(std::optional<double> score);

  Scale scale;
  std::vector<uint64_t> counts;
};

// The few rows that rank highest, and of equals the first.
struct Showcase {
  void offer(double rank, const std::function<GradedRow()>& with_evidence);

  std::multimap<double, GradedRow, std::greater<>> rows;
};

struct Grouping {
  struct Group {
    uint64_t rows;
    Estimates estimates;
  };

  std::string column;
  std::map<std::string, Group, std::less<>> groups;
};

// What one pass over graded rows finds. It keeps a few numbers a row, and the texts of only the rows that it shows.
struct Findings {
  Findings(const Standard& graded_on, const std::vector<std::string>& by);

  // `groups` has the row's value for each of `by`. `sampled` says that its human marks are part of a random sample.
  void add(const GradedRow& row, bool sampled, std::span<const std::string_view> groups = {},
           const std::function<GradedRow()>& with_evidence = {});

  // The headline figures, for a summary.
  std::vector<std::string> lines() const;
  std::string json() const;

  const Standard& standard;
  uint64_t rows = 0, unscored = 0, reviewed = 0;
  Estimates estimates;
  Agreement on_random, on_others;
  std::vector<Grouping> groupings;
  std::vector<Histogram> histograms;  // Of the total, then of each aspect.
  std::map<std::string, uint64_t> flags, graders, winners;
  // Of each graded row: the response's characters, or how many more B has than A; and the machine's result.
  std::vector<double> lengths, results;
  Showcase best, worst, disputed;

 private:
  void add_to_groups(const GradedRow& row, int question, bool sampled, std::span<const std::string_view> groups);

  Numbering<size_t> questions_;
};

}  // namespace repjudge
