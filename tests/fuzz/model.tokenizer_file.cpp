// Seeds: tests/fuzz/seeds/tokenizer-*.json
#include "fuzz.h"
#include "model/tokenizer.h"

void repjudge::fuzz(std::string_view input) {
  const Encoding encoding = Tokenizer::parse(input, "tokenizer.json")->encode("the ab'S  e\u0301 1234<think>\n\n问!");
  expect(encoding.ids.size() == encoding.starts.size());
}
