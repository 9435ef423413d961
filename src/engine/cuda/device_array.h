#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/backend.h"
#include "engine/cuda/gpu.h"

namespace repjudge {

// Memory on a GPU, which must outlast it. Null while it is empty.
template <class T>
class DeviceArray {
 public:
  T* data() const { return memory_.get(); }

  // Growing drops the content, and starts from zeros again.
  void reserve(gpu::Device& device, size_t size) {
    if (size <= size_) return;
    *this = {};
    memory_ = {static_cast<T*>(device.allocate(size * sizeof(T))), Release{&device}};
    if (!memory_) throw OutOfDeviceMemory();
    size_ = size;
  }

  void assign(gpu::Device& device, std::span<const T> items) {
    reserve(device, items.size());
    if (!items.empty()) device.upload(items.data(), items.size_bytes(), data());
  }

  void copy_to(std::vector<T>& out, size_t count) const {
    out.resize(count);
    if (count > 0) memory_.get_deleter().device->download(data(), count * sizeof(T), out.data());
  }

 private:
  struct Release {
    gpu::Device* device;
    void operator()(T* memory) const { device->release(memory); }
  };

  std::unique_ptr<T, Release> memory_{nullptr, Release{nullptr}};
  size_t size_ = 0;
};

}  // namespace repjudge
