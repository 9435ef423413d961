#include "repjudge/verb.h"

namespace repjudge {

Verb score_verb();
Verb train_verb();
Verb eval_verb();
Verb filter_verb();
Verb features_verb();
Verb generate_verb();
Verb judge_verb();
Verb compare_verb();
Verb review_verb();
Verb recheck_verb();
Verb distill_verb();
Verb report_verb();
Verb serve_verb();
Verb show_verb();

const std::vector<Verb>& verbs() {
  static const std::vector<Verb> in_order_of_help = {
      score_verb(),   train_verb(),  eval_verb(),    filter_verb(),  features_verb(), generate_verb(), judge_verb(),
      compare_verb(), review_verb(), recheck_verb(), distill_verb(), report_verb(),   serve_verb(),    show_verb()};
  return in_order_of_help;
}

}  // namespace repjudge
