// EMULATED_GPU_BYTES limits the device's memory, and EMULATED_GPU_FAULT makes its products wrong.

#include <cstdlib>
#include <map>

#include "engine/emulator/hopper_primitives.h"
// The kernels are written in terms of the primitives.
#include "engine/cuda/device/integer_product.cuh"
#include "engine/cuda/device/kernel_launcher.cuh"

namespace repjudge::gpu {
namespace {

// So few that they take several tiles each, and unequal numbers.
constexpr int kClusters = 2;

bool faulty() { return std::getenv("EMULATED_GPU_FAULT") != nullptr; }

struct FinishedDownload final : Download {
  const void* wait() override { return bytes.data(); }
  std::vector<char> bytes;
};

class EmulatedDevice final : public KernelLauncher {
 public:
  void* allocate(size_t bytes) override {
    const char* limit = std::getenv("EMULATED_GPU_BYTES");
    if (limit != nullptr && used_ + bytes > std::strtoull(limit, nullptr, 10)) return nullptr;
    void* memory = std::calloc(bytes, 1);
    used_ += sizes_[memory] = bytes;
    return memory;
  }
  void release(void* memory) noexcept override {
    used_ -= sizes_.extract(memory).mapped();
    std::free(memory);
  }
  void upload(const void* from, size_t bytes, void* to) override { std::memcpy(to, from, bytes); }
  std::unique_ptr<Download> download(const void* from, size_t bytes) override {
    auto copy = std::make_unique<FinishedDownload>();
    copy->bytes.assign(static_cast<const char*>(from), static_cast<const char*>(from) + bytes);
    return copy;
  }

  using KernelLauncher::run;

  void run(const Multiplication& step) override {
    const int inputs = faulty() ? step.inputs / 2 : step.inputs;
    for (size_t token = 0; token < step.tokens; ++token) {
      for (size_t output = 0; output < step.outputs; ++output) {
        float sum = 0;
        for (int i = 0; i < inputs; ++i) {
          sum += widen(step.input[token * step.inputs + i]) * widen(step.weights[output * step.inputs + i]);
        }
        if (step.out != nullptr) {
          step.out[token * step.outputs + output] = pack_bf16(sum, 0);
        } else {
          step.sums[token * step.outputs + output] += sum;
        }
      }
    }
  }

  bool has_int8() const override { return kHasIntegerProducts; }

  void run(const IntegerMultiplication& step) override {
    const CUtensorMap input{step.input.numbers, step.tokens, step.inputs};
    const CUtensorMap weights{step.weights.numbers, faulty() ? step.outputs / 2 : step.outputs, step.inputs};
    cluster_blocks = kClusterBlocks;
    launch_product({input, weights, step}, kClusters);
    cluster_blocks = 1;
  }

 private:
  std::map<void*, size_t> sizes_;
  size_t used_ = 0;
};

}  // namespace
}  // namespace repjudge::gpu

repjudge::gpu::Device* repjudge_open_gpu_2() { return new repjudge::gpu::EmulatedDevice(); }
