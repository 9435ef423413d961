#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace repjudge {

// A hash table in one allocation, for at most `capacity` keys. Loading a vocabulary is mostly filling two of these,
// and std::unordered_map would allocate for every entry. The key Key{} marks a free slot and cannot be stored.
template <class Key, class Value>
class FlatTable {
 public:
  explicit FlatTable(size_t capacity) : slots_(std::bit_ceil(capacity + capacity / 2 + 2)) {}

  void set(Key key, Value value) { slots_[position(key)] = {key, value}; }

  const Value* find(Key key) const {
    const Slot& slot = slots_[position(key)];
    return slot.key == Key{} ? nullptr : &slot.value;
  }

 private:
  struct Slot {
    Key key;
    Value value;
  };

  size_t position(Key key) const {
    const size_t mask = slots_.size() - 1;
    size_t index = (std::hash<Key>()(key) * 0x9E3779B97F4A7C15U) >> std::countl_zero(mask);  // Fibonacci hashing.
    while (slots_[index].key != Key{} && slots_[index].key != key) index = (index + 1) & mask;
    return index;
  }

  std::vector<Slot> slots_;
};

}  // namespace repjudge
