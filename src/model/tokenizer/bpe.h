#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/json.h"
#include "model/tokenizer.h"
#include "model/tokenizer/flat_table.h"

namespace repjudge {

// The vocabulary and merges: a tokenizer.json's model. Threads may share one.
class Bpe {
 public:
  explicit Bpe(const Json& model);
  Bpe(const Bpe&) = delete;
  Bpe& operator=(const Bpe&) = delete;

  // Appends each word's tokens. The words are views of `whole`, and starts count from its beginning.
  void encode(std::span<const std::string_view> words, std::string_view whole, Encoding& out) const;

 private:
  struct Merge {
    uint32_t rank;
    int32_t id;
  };
  struct Scratch;

  void read_vocabulary(const Json& vocabulary);
  void read_merges(const Json& merges);
  const int32_t* whole_token(std::string_view word, Scratch& scratch) const;
  void merge_symbols(Scratch& scratch) const;

  std::string spellings_;  // What the keys of `ids_` point into.
  FlatTable<std::string_view, int32_t> ids_;
  FlatTable<uint64_t, Merge> merges_;
  std::array<int32_t, 256> byte_ids_{};
  bool whole_words_first_;
};

int32_t token_id(const Json& value);

}  // namespace repjudge
