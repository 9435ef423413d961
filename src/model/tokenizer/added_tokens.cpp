#include "model/tokenizer/added_tokens.h"

namespace repjudge {

void AddedTokens::add(std::string_view content, int32_t id, bool special) {
  size_t node = 0;
  for (const char byte : content) {
    node = trie_[node].children.try_emplace(byte, trie_.size()).first->second;
    if (node == trie_.size()) trie_.emplace_back();
  }
  trie_[node].id = id;
  trie_[node].special |= special;
  any_ordinary_ |= !special;
}

std::optional<AddedTokens::Match> AddedTokens::find(std::string_view text, size_t from) const {
  for (size_t begin = from; any_ordinary_ && begin < text.size();) {
    const Node* longest = nullptr;
    size_t end = begin + 1;
    for (size_t at = begin, node = 0; at < text.size(); ++at) {
      const auto child = trie_[node].children.find(text[at]);
      if (child == trie_[node].children.end()) break;
      node = child->second;
      if (!trie_[node].id) continue;
      longest = &trie_[node];
      end = at + 1;
    }
    if (longest != nullptr && !longest->special) return Match{begin, end, *longest->id};
    begin = end;
  }
  return std::nullopt;
}

}  // namespace repjudge
