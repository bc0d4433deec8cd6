#include "rl/gpu/cuda/calls.hpp"

namespace rlrun::rl::cuda {
namespace {

class CudaGpu final : public Gpu {
 public:
  CudaGpu() {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0), "use this role's GPU");
    identity_ = packed(properties.uuid);
    has_bf16_ = properties.major >= 8;
  }

  [[nodiscard]] std::string torch_device() const override { return "cuda:0"; }
  [[nodiscard]] std::string identity() const override { return identity_; }
  [[nodiscard]] bool has_bf16() const override { return has_bf16_; }
  [[nodiscard]] int nccl_version() const override { return version_of_nccl(); }

  // Bypasses LibTorch's caching allocator, because an IPC handle refers to a whole allocation.
  Shared allocate_shared(std::size_t bytes) override {
    void* start = nullptr;
    check(cudaMalloc(&start, bytes), "allocate the weights");
    Shared shared{{static_cast<std::byte*>(start), cudaFree}, ""};
    cudaIpcMemHandle_t handle{};
    // Some platforms do not support CUDA IPC. On those, inference engines read the weights from the
    // object store instead.
    if (cudaIpcGetMemHandle(&handle, start) == cudaSuccess) shared.handle = packed(handle);
    cudaGetLastError();
    return shared;
  }

  void copy_shared(const std::string& handle, DeviceBytes into) override {
    void* start = nullptr;
    check(cudaIpcOpenMemHandle(&start, unpacked<cudaIpcMemHandle_t>(handle),
                               cudaIpcMemLazyEnablePeerAccess),
          "open the trainer's weights");
    const std::shared_ptr<void> mapped(start, cudaIpcCloseMemHandle);
    check(cudaMemcpy(into.data(), start, into.size(), cudaMemcpyDeviceToDevice),
          "copy the trainer's weights");
    // A device-to-device cudaMemcpy returns before the copy is done.
    synchronize();
  }

  void synchronize() override { check(cudaStreamSynchronize(cudaStreamLegacy), "finish its work"); }

  std::string new_communicator_id() override { return new_nccl_id(); }

  std::unique_ptr<Communicator> join(const std::string& id, int rank, int size,
                                     Duration limit) override {
    return join_nccl(id, rank, size, limit);
  }

 private:
  std::string identity_;
  bool has_bf16_ = false;
};

}  // namespace
}  // namespace rlrun::rl::cuda

rlrun::rl::Gpu* rlrun_open_gpu() { return new rlrun::rl::cuda::CudaGpu; }
