#pragma once

#include <memory>
#include <span>

#include "compute/buffer.h"
#include "engine/backend.h"
#include "engine/cuda/gpu.h"

namespace repjudge {

// Rows on the device are padded with zeros to this width, which keeps each one aligned for tensor cores.
constexpr int device_width(size_t width) { return static_cast<int>(round_up(width, gpu::kWidthUnit)); }

// Numbers as they are once all work queued so far is done. The device must outlast the result.
template <class T>
Pending<T> fetch(gpu::Device& device, const T* from, size_t count) {
  if (count == 0) return [] { return std::span<const T>(); };
  const std::shared_ptr download = device.download(from, count * sizeof(T));
  return [download, count] { return std::span(static_cast<const T*>(download->wait()), count); };
}

// Memory on a GPU, which must outlast it. Null while it is empty.
template <class T>
class DeviceArray {
 public:
  T* data() const { return memory_.get(); }

  // Growing drops the content, and starts from zeros again. It stalls the device, so it leaves room to spare.
  void reserve(gpu::Device& device, size_t size) {
    if (size <= size_) return;
    if (size_ > 0) size += size / 4;
    *this = {};
    memory_ = {static_cast<T*>(device.allocate(size * sizeof(T))), Release{&device}};
    if (!memory_) throw OutOfDeviceMemory();
    size_ = size;
  }

  void assign(gpu::Device& device, std::span<const T> items) {
    reserve(device, items.size());
    if (!items.empty()) device.upload(items.data(), items.size_bytes(), data());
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
