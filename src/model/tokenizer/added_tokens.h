#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace repjudge {

// Strings that are cut out of the text before anything else sees it, such as Qwen3's "<think>".
class AddedTokens {
 public:
  struct Match {
    size_t begin, end;
    int32_t id;
  };

  void add(std::string_view content, int32_t id, bool special);
  // The leftmost, longest token from `from` on. A special one is passed over, whole, and stays ordinary text.
  std::optional<Match> find(std::string_view text, size_t from) const;

 private:
  struct Node {
    std::map<char, size_t> children;
    std::optional<int32_t> id;
    bool special = false;
  };

  std::vector<Node> trie_{1};
  bool any_ordinary_ = false;
};

}  // namespace repjudge
