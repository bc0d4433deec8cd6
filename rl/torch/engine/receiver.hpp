// The built-in engine's end of the carriers between GPUs.
#pragma once

#include <mutex>

#include "rl/torch/model/device.hpp"
#include "rl/weight_sync/subscription.hpp"

namespace rlrun::rl {

class Receiver {
 public:
  Receiver(const Config& config, const Device& device);

  /// Undefined unless the trainer had this engine's receipt in time: after that it changes its
  /// weights, perhaps under a late copy.
  at::Tensor take(const Weights& weights);

 private:
  /// Whether all of it arrived.
  bool receive(const detail::Delivery& delivery);

  const Config& config_;
  const Device& device_;
  std::unique_ptr<Communicator> communicator_;
  std::string communicator_id_;

  std::mutex mutex_;
  std::pair<long, long> staged_for_;  ///< The lineage and the version.
  at::Tensor staged_;

  Subscription subscription_;
};

}  // namespace rlrun::rl
