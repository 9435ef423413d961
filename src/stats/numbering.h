#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>

namespace repjudge {

// Gives keys the numbers 0, 1, 2... as they first appear: the form in which statistics and folds take groups.
template <class Key>
class Numbering {
 public:
  int operator()(const Key& key) { return numbers_.try_emplace(key, numbers_.size()).first->second; }
  size_t size() const { return numbers_.size(); }

 private:
  std::unordered_map<Key, int> numbers_;
};

// How many numbers a list draws on, counting from 0.
inline size_t number_count(std::span<const int> numbers) {
  return numbers.empty() ? 0 : *std::ranges::max_element(numbers) + 1;
}

}  // namespace repjudge
