// The built-in engine's side of GPU-to-GPU weight sync: receives the trainer's weights by CUDA IPC
// or NCCL, and stages them until a call needs them.
#pragma once

#include <mutex>

#include "rl/torch/model/device.hpp"
#include "rl/weight_sync/subscription.hpp"

namespace rlrun::rl {

class Receiver {
 public:
  /// `size` is the number of parameters in the model, and `limit` is the timeout for one weight
  /// transfer.
  Receiver(std::int64_t size, const Device& device, const Channel<detail::Order>& orders,
           Duration limit);

  /// Returns the copy of `weights` that has arrived on this GPU, or an undefined tensor if there is
  /// none. The result is also undefined if this engine's acknowledgement reached the trainer too
  /// late: the trainer may then have updated its weights during the copy.
  at::Tensor take(const Weights& weights);

 private:
  /// Receives one version of the weights into the staging tensor on this GPU. Returns whether the
  /// transfer completed.
  bool receive(const detail::Delivery& delivery);

  std::int64_t size_;
  Duration limit_;
  const Device& device_;
  std::unique_ptr<Communicator> communicator_;
  std::string communicator_id_;

  std::mutex mutex_;
  /// Identifies the weights that were last received on this GPU, by the training run's rollback
  /// count and the weights' version number.
  std::pair<long, long> staged_for_;
  at::Tensor staged_;

  Subscription subscription_;
};

}  // namespace rlrun::rl
