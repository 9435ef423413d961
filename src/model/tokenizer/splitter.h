#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "model/json.h"

struct pcre2_real_code_8;

namespace repjudge {

// Cuts text into words, inside which BPE merges: a tokenizer.json's pre_tokenizer. Threads may share one.
class Splitter {
 public:
  explicit Splitter(const Json& pre_tokenizer);

  // `text` is valid UTF-8. The words are views of it, in order, and cover it.
  std::vector<std::string_view> split(std::string_view text) const;

 private:
  using Pattern = std::unique_ptr<pcre2_real_code_8, void (*)(pcre2_real_code_8*)>;

  void add_step(const Json& step);
  void add_pattern(const std::string& pattern, const Json& step);

  std::vector<Pattern> patterns_;  // Each cuts the pieces that the one before left, at both ends of every match.
  bool byte_level_ = false;
};

}  // namespace repjudge
