// Seeds: scripts/tokenizer_families.py
#include <algorithm>
#include <array>

#include "fuzz.h"
#include "model/tokenizer.h"

void repjudge::fuzz(std::string_view input) {
  static const std::array tokenizers = {Tokenizer::load("tests/data/tokenizers/smollm2.json"),
                                        Tokenizer::load("tests/data/tokenizers/qwen.json"),
                                        Tokenizer::load("tests/data/tokenizers/llama3.json")};
  for (const auto& tokenizer : tokenizers) {
    const Encoding encoding = tokenizer->encode(input);
    expect(encoding.ids.size() == encoding.starts.size() && std::ranges::is_sorted(encoding.starts));
    expect(input.empty() ? encoding.ids.empty()
                         : encoding.starts.front() == 0 && encoding.starts.back() < input.size());
  }
}
