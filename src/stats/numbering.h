#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>
#include <vector>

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

// Each row's group, numbered with none left out. No groups means that each row is its own.
inline std::vector<int> renumbered(std::span<const int> groups, size_t rows) {
  std::vector<int> numbers(rows);
  Numbering<int> number;
  for (size_t row = 0; row < rows; ++row) numbers[row] = groups.empty() ? row : number(groups[row]);
  return numbers;
}

}  // namespace repjudge
