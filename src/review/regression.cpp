#include "review/regression.h"

#include <cmath>

#include "stats/paired_test.h"

namespace repjudge {

void Closeness::add(const Marks& judge, const Decision& decision, const Standard& standard) {
  ++rows;
  gaps += *gap_between(judge, decision.human, standard);
  const auto ours = total_of(standard.rubric, judge), theirs = total_of(standard.rubric, decision.human);
  totals += ours && theirs;
  agreed += ours && theirs && ours->passed == theirs->passed;
}

Regression compare_runs(const std::vector<Decision>& bank, const Recheck& before, const Recheck& now,
                        const Standard& standard) {
  Regression regression;
  std::vector<double> differences;
  for (const Decision& decision : bank) {
    const auto gap_in = [&](const Recheck& run) {
      const auto found = run.marks.find(decision.key.text);
      return found == run.marks.end() ? std::nullopt : gap_between(found->second, decision.human, standard);
    };
    const std::optional<double> was = gap_in(before), is = gap_in(now);
    if (is) regression.all.add(now.marks.at(decision.key.text), decision, standard);
    if (!was || !is) continue;
    regression.before.add(before.marks.at(decision.key.text), decision, standard);
    regression.now.add(now.marks.at(decision.key.text), decision, standard);
    if (std::abs(*is - *was) < 1e-9) continue;
    differences.push_back(*is - *was);
    ++(*is > *was ? regression.worse : regression.better);
  }
  regression.p_value = paired_p_value(differences);
  return regression;
}

}  // namespace repjudge
