// An engine's end of the carriers between GPUs. It has a thread of its own, so that the next
// weights arrive while the engine generates.
#pragma once

#include <mutex>
#include <thread>

#include "rl/torch/device.hpp"

namespace rlrun::rl {

class Receiver {
 public:
  Receiver(const Config& config, const Device& device);
  Receiver(const Receiver&) = delete;
  ~Receiver();

  /// Undefined unless the trainer had this engine's receipt in time: after that it changes its
  /// weights, perhaps under a late copy.
  at::Tensor take(const Weights& weights);

 private:
  void serve();
  /// Whether all of it arrived.
  bool receive(const detail::Delivery& delivery);

  const Config& config_;
  const Device& device_;
  detail::Order order_;
  std::unique_ptr<Communicator> communicator_;
  std::string communicator_id_;

  std::mutex mutex_;
  std::pair<long, long> staged_for_;  ///< The lineage and the version.
  at::Tensor staged_;

  std::jthread thread_;
};

}  // namespace rlrun::rl
