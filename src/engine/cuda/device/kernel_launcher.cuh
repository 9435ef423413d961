#pragma once

#include "engine/cuda/device/attention_kernel.cuh"

namespace repjudge::gpu {

// The part of a device that is our own kernels. Memory and matrix products are left to the platform.
class KernelLauncher : public Device {
 public:
  using Device::run;

  void run(const Embedding& step) override { cover(embed, step.tokens, step.width / 8, step); }
  void run(const Normalization& step) override { cover(normalize, step.tokens, kWarp, step); }
  void run(const BiasAddition& step) override { cover(add_bias, step.tokens, step.width / 8, step); }
  void run(const Gating& step) override { cover(gate, step.tokens, step.width / 8, step); }
  void run(const HeadPreparation& step) override {
    cover(prepare_heads, step.tokens, (step.shape.query_heads + 2 * step.shape.key_heads) * kWarp, step);
  }
  void run(const Attending& step) override {
    cover(step.shape.padded_size == 64 ? attend<64> : attend<128>, step.tile_count,
          step.shape.query_heads * kBlockThreads, step);
  }
  void run(const Pooler& step) override { cover(pool, step.range_count, step.width, step); }

 private:
  template <class Step>
  static void cover(void (*kernel)(Step), size_t items, size_t threads_each, const Step& step) {
    const auto blocks = static_cast<unsigned>((items * threads_each + kBlockThreads - 1) / kBlockThreads);
    if (blocks > 0) launch(kernel, blocks, kBlockThreads, step);
  }
};

}  // namespace repjudge::gpu
