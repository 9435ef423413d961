#include <cublasLt.h>

#include <memory>

#include "engine/cuda/device/primitives.cuh"
// The kernels are written in terms of the primitives.
#include "engine/cuda/device/kernel_launcher.cuh"

namespace repjudge::gpu {
namespace {

// What cuBLAS's manual recommends for Hopper.
constexpr size_t kWorkspaceBytes = 32 << 20;

// Left free for kernels, which load when first used and cannot fail gracefully.
constexpr size_t kReservedBytes = 256 << 20;

void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) fail_on_gpu(cublasLtGetStatusString(status));
}

// A row-major matrix is its own transpose in cuBLASLt's column-major terms.
struct TransposedLayout {
  TransposedLayout(cudaDataType type, int rows, int columns) {
    check_blas(cublasLtMatrixLayoutInit(&layout, type, columns, rows, columns));
  }
  cublasLtMatrixLayoutOpaque_t layout = {};
};

class CudaDevice final : public KernelLauncher {
 public:
  CudaDevice() {
    int major = 0;
    check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 8) fail_on_gpu("its compute capability is under 8.0, so it has no bf16");
    cublasLtHandle_t handle = nullptr;
    check_blas(cublasLtCreate(&handle));
    blas_.reset(handle);
    void* workspace = nullptr;
    check(cudaMalloc(&workspace, kWorkspaceBytes));
    workspace_.reset(workspace);
  }

  void* allocate(size_t bytes) override {
    size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total));
    if (bytes + kReservedBytes > free) return nullptr;
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // Otherwise the next launch would report it.
      return nullptr;
    }
    check(status);
    check(cudaMemsetAsync(memory, 0, bytes, kStream));
    return memory;
  }

  void release(void* memory) noexcept override { cudaFree(memory); }

  // From pageable memory, the copy returns once it has taken the bytes.
  void upload(const void* from, size_t bytes, void* to) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, kStream));
  }

  void download(const void* from, size_t bytes, void* to) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, kStream));
    check(cudaStreamSynchronize(kStream));
  }

  using KernelLauncher::run;

  // Computes transpose(out) = weights * transpose(input).
  void run(const Multiplication& step) override {
    cublasLtMatmulDescOpaque_t operation = {};
    check_blas(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    const int32_t transposed = CUBLAS_OP_T;
    check_blas(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed));

    const bool adds = step.out == nullptr;
    TransposedLayout weights(CUDA_R_16BF, step.outputs, step.inputs), input(CUDA_R_16BF, step.tokens, step.inputs);
    TransposedLayout out(adds ? CUDA_R_32F : CUDA_R_16BF, step.tokens, step.outputs);
    void* result = adds ? static_cast<void*>(step.sums) : step.out;
    const float one = 1, kept = adds ? 1 : 0;
    // With no algorithm given, the library asks its heuristics, and caches their answers.
    check_blas(cublasLtMatmul(blas_.get(), &operation, &one, step.weights, &weights.layout, step.input, &input.layout,
                              &kept, result, &out.layout, result, &out.layout, nullptr, workspace_.get(),
                              kWorkspaceBytes, kStream));
  }

 private:
  std::unique_ptr<cublasLtContext, decltype(&cublasLtDestroy)> blas_{nullptr, cublasLtDestroy};
  std::unique_ptr<void, decltype(&cudaFree)> workspace_{nullptr, cudaFree};
};

}  // namespace
}  // namespace repjudge::gpu

repjudge::gpu::Device* repjudge_open_gpu() { return new repjudge::gpu::CudaDevice(); }
