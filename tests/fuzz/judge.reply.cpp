// The first line is the graded response, and the rest is the judge's reply.
// Seeds: tests/data/replies/*
#include <cstdint>
#include <cstdlib>

#include "judge/evidence.h"
#include "judge/mask.h"
#include "llm/wire.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace repjudge;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view response = input.substr(0, input.find('\n')), reply = input.substr(response.size());
  const Example shown = anonymous({.question = "Why?", .response = std::string(response)});
  const QuoteChecker checker(shown);

  static const Aspect quality{.name = "quality"}, depth{.name = "depth"};
  const Aspect* const aspects[] = {&quality, &depth};
  for (const size_t count : {1, 2}) {
    for (const RowReply& row : parse_scores(reply, {aspects, count}, count, {&response, 1})) {
      for (const AspectReply& aspect : row.aspects) {
        const double score = aspect.score.value_or(1);
        if (aspect.score.has_value() != aspect.problem.empty() || !(score >= 1 && score <= 5)) std::abort();
        checker.check(aspect.grounds);
      }
    }
  }
  const PairReply pair = parse_preference(reply, {&response, 1});
  if (pair.preference.has_value() != pair.problem.empty()) std::abort();
  parse_completion(reply);
  parse_complaint(reply);
  return 0;
}
