// The CUDA and NCCL operations that the RL layer needs and LibTorch does not provide. They are
// behind an interface because their library, rl/gpu/cuda, is loaded only where there is a GPU.
#pragma once

#include <rlrun/duration.hpp>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace rlrun::rl {

/// A span of GPU memory.
using DeviceBytes = std::span<std::byte>;

/// An NCCL communicator. Each collective runs on the communicator's own CUDA stream, after the work
/// that LibTorch has queued, and blocks until it is done. A collective that fails or times out
/// throws, and leaves the communicator unusable. The destructor aborts the communicator without
/// waiting for other ranks.
class Communicator {
 public:
  virtual ~Communicator() = default;

  /// Broadcasts from rank 0 in chunks. The timeout applies to each chunk separately.
  virtual void broadcast(DeviceBytes bytes) = 0;
  /// Broadcasts from rank 0 in a single NCCL call, for peers that receive it as one tensor.
  virtual void broadcast_at_once(DeviceBytes bytes) = 0;
  /// Sums fp32 values over all ranks, in place.
  virtual void all_reduce(DeviceBytes bytes) = 0;
  /// Sums the fp32 `whole` over all ranks, and writes this rank's shard of the sum to `share`.
  virtual void reduce_scatter(DeviceBytes whole, DeviceBytes share) = 0;
  /// Gathers every rank's `share` into `whole`. `share` may alias this rank's shard of `whole`.
  virtual void all_gather(DeviceBytes share, DeviceBytes whole) = 0;
};

/// The first GPU that this process sees.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// Returns LibTorch's name for the device, such as "cuda:0".
  [[nodiscard]] virtual std::string torch_device() const = 0;
  /// Returns an id that is equal in two processes only if they share this GPU.
  [[nodiscard]] virtual std::string identity() const = 0;

  /// Returns whether the GPU supports bf16: Ampere and later do.
  [[nodiscard]] virtual bool has_bf16() const = 0;
  /// Returns the NCCL version, from `ncclGetVersion`. It must match on all ranks of a communicator.
  [[nodiscard]] virtual int nccl_version() const = 0;

  /// GPU memory that other processes on this GPU can read through CUDA IPC.
  struct Shared {
    std::shared_ptr<std::byte> memory;
    std::string handle;  ///< The IPC handle, or empty if the platform has no CUDA IPC.
  };
  virtual Shared allocate_shared(std::size_t bytes) = 0;
  /// Copies from the memory behind another process's IPC handle, and waits for the copy.
  virtual void copy_shared(const std::string& handle, DeviceBytes into) = 0;
  /// Waits for all the work that LibTorch has queued.
  virtual void synchronize() = 0;

  /// Returns a new NCCL unique id. Rank 0 creates it, and sends it to the others.
  virtual std::string new_communicator_id() = 0;
  /// Joins the communicator `id`, and waits for all ranks, which must be on different GPUs. `limit`
  /// is the timeout for joining and for each collective.
  virtual std::unique_ptr<Communicator> join(const std::string& id, int rank, int size,
                                             Duration limit) = 0;
};

/// Returns this process's GPU, or null if it was given none. Throws if it has one and cannot use
/// it. The first call must precede any use of LibTorch, which looks for its CUDA backend only once.
Gpu* own_gpu();

/// Returns the path of the library that `own_gpu` loads, if this build has one.
std::optional<std::filesystem::path> cuda_library();

}  // namespace rlrun::rl

/// The CUDA library's entry point. The returned object lasts as long as the process.
extern "C" rlrun::rl::Gpu* rlrun_open_gpu();
