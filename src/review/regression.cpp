#include "review/regression.h"

#include <algorithm>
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

Regression compare_runs(const std::vector<Decision>& bank, const Recheck& before, bool before_chose_the_bank,
                        const Recheck& now, const Standard& standard) {
  Regression regression;
  std::vector<double> differences, where_it_was_right;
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
    if (gap_between(decision.machine, decision.human, standard).value_or(1) < 1e-9)
      where_it_was_right.push_back(*is - *was);
    ++(*is > *was ? regression.worse : regression.better);
  }
  regression.p_value = paired_p_value(differences);
  // Any change at all improves the bank's worst rows, which can hide the damage to the others. So those are tested
  // alone too, and the two tests share the risk.
  if (!before_chose_the_bank && !where_it_was_right.empty() && where_it_was_right.size() < differences.size()) {
    regression.p_value = std::min(1.0, 2 * std::min(regression.p_value, paired_p_value(where_it_was_right)));
  }
  return regression;
}

}  // namespace repjudge
