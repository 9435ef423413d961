#pragma once

#include <cstddef>
#include <memory>

namespace repjudge {

constexpr size_t divide_up(size_t value, size_t unit) { return (value + unit - 1) / unit; }
constexpr size_t round_up(size_t value, size_t unit) { return divide_up(value, unit) * unit; }

// Zeroed, page-aligned memory that costs nothing until it is touched.
std::shared_ptr<void> allocate_pages(size_t bytes);

// Scratch or weights for kernels. A kernel may read a vector's worth past the end.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) { reserve(size); }

  // Growing drops the content, and starts from zeros again.
  void reserve(size_t size) {
    if (size <= size_) return;
    pages_.reset();
    size_ = 0;
    pages_ = allocate_pages(size * sizeof(T) + 64);
    size_ = size;
  }

  T* data() const { return static_cast<T*>(pages_.get()); }

 private:
  std::shared_ptr<void> pages_;
  size_t size_ = 0;
};

}  // namespace repjudge
