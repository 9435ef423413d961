#include "jobs/explanation_view.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "probe/text.h"

namespace repjudge {
namespace {

constexpr int column_width = 9;

using Hundredths = std::vector<int64_t>;  // One for each aspect.

int64_t in_hundredths(double number) { return std::llround(number * 100); }

std::string painted(const std::string& text, int64_t effect, bool coloured) {
  if (!coloured || effect == 0) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", effect > 0 ? 32 : 31, text);
}

std::string line_of(const Hundredths& figures, const std::string& text, bool is_effect, bool coloured) {
  std::string line;
  for (const int64_t figure : figures) {
    const std::string number =
        fmt::format(fmt::runtime(is_effect ? "{:+{}.2f}" : "{:{}.2f}"), figure / 100.0, column_width);
    line += painted(number, figure, coloured);
  }
  return line + "  " + painted(text, std::reduce(figures.begin(), figures.end()), coloured) + '\n';
}

}  // namespace

std::string explanation_view(const Explanation& explanation, std::string_view title, bool coloured) {
  std::string view = fmt::format("\n{}\n", on_one_line(title));
  Hundredths biases, scores, remainders;
  for (const AspectExplanation& aspect : explanation.aspects) {
    view += fmt::format(" {:>{}.{}}", on_one_line(aspect.aspect), column_width - 1, column_width - 1);
    biases.push_back(in_hundredths(aspect.bias));
    scores.push_back(in_hundredths(aspect.score));
    remainders.push_back(scores.back() - biases.back());
  }
  view += '\n' + line_of(biases, "(bias: an average answer)", false, false);
  for (size_t sentence = 0; sentence < explanation.sentences.size(); ++sentence) {
    Hundredths shares;
    for (size_t aspect = 0; aspect < remainders.size(); ++aspect) {
      shares.push_back(in_hundredths(explanation.aspects[aspect].shares[sentence]));
      remainders[aspect] -= shares.back();
    }
    view += line_of(shares, on_one_line(explanation.sentences[sentence]), true, coloured);
  }
  return view + line_of(remainders, "(remainder: length, repetition, overlap, guard)", true, false) +
         line_of(scores, "(score)", false, false);
}

}  // namespace repjudge
