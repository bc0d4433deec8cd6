// All that the RL layer needs of CUDA and NCCL beyond what LibTorch does. It is behind an interface
// because its library, rl/gpu/cuda, is loaded only where there is a GPU.
#pragma once

#include <rlrun/duration.hpp>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace rlrun::rl {

/// Bytes on the GPU.
using DeviceBytes = std::span<std::byte>;

/// Each operation follows what LibTorch has queued, runs on a stream of its own, and returns when
/// it is done. One that fails or passes the limit throws; the communicator is then of no further
/// use. Destruction aborts it, and waits for no peer.
class Communicator {
 public:
  virtual ~Communicator() = default;

  /// From rank 0.
  virtual void broadcast(DeviceBytes bytes) = 0;
  /// The same as one operation, for peers that take it as one tensor.
  virtual void broadcast_at_once(DeviceBytes bytes) = 0;
  /// Of fp32, in place.
  virtual void all_reduce(DeviceBytes bytes) = 0;
  /// Of fp32: `share` becomes this rank's part of the sum of every rank's `whole`.
  virtual void reduce_scatter(DeviceBytes whole, DeviceBytes share) = 0;
  /// `share` may be this rank's part of `whole`.
  virtual void all_gather(DeviceBytes share, DeviceBytes whole) = 0;
};

/// The first GPU that this process sees.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// As LibTorch names it.
  [[nodiscard]] virtual std::string torch_device() const = 0;
  /// Equal in two processes only if they share this GPU.
  [[nodiscard]] virtual std::string identity() const = 0;

  /// From Ampere on.
  [[nodiscard]] virtual bool has_bf16() const = 0;
  /// As `ncclGetVersion` gives it. All ranks of a communicator must have the same.
  [[nodiscard]] virtual int nccl_version() const = 0;

  struct Shared {
    std::shared_ptr<std::byte> memory;
    std::string handle;  ///< With which another process on this GPU can read it.
  };
  virtual Shared allocate_shared(std::size_t bytes) = 0;
  virtual void copy_shared(const std::string& handle, DeviceBytes into) = 0;
  /// Waits for all that LibTorch has queued.
  virtual void synchronize() = 0;

  /// Rank 0 makes it, and hands it to the others.
  virtual std::string new_communicator_id() = 0;
  /// Waits for all ranks, which must be on different GPUs.
  virtual std::unique_ptr<Communicator> join(const std::string& id, int rank, int size,
                                             Duration limit) = 0;
};

/// Null if this process was given no GPU. Throws if it was, and cannot use it. The first call must
/// come before any of LibTorch, which looks only once for its CUDA half.
Gpu* own_gpu();

/// The library that `own_gpu` loads, if this build has one.
std::optional<std::filesystem::path> cuda_library();

}  // namespace rlrun::rl

/// The library's entry. The object lasts as long as the process.
extern "C" rlrun::rl::Gpu* rlrun_open_gpu();
