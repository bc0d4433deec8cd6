// The trainer's end of the carriers between GPUs: CUDA IPC to the engines that share its GPU, and
// NCCL to the others. An engine that gets nothing this way reads the store (R2).
#pragma once

#include <set>

#include "rl/torch/model/device.hpp"

namespace rlrun::rl {

class Sender {
 public:
  Sender(Gpu& gpu, const Config& config);

  /// Returns the engines that have confirmed the whole of `policy`. It waits for none for long.
  /// `shared_handle` names the memory that `policy` begins.
  std::vector<std::uint64_t> deliver(const Weights& weights, const at::Tensor& policy,
                                     const std::string& shared_handle,
                                     std::vector<detail::Order> orders);

 private:
  /// False if the engine is gone.
  static bool notify(const detail::Order& order, const detail::Delivery& delivery);
  /// Returns all of `members`, or none if it failed.
  std::set<std::uint64_t> broadcast(const std::vector<detail::Order>& members,
                                    detail::Delivery delivery, const at::Tensor& policy);

  /// To a vLLM server, as its NCCL engine takes it. False if it failed.
  bool push(const detail::Order& server, detail::Delivery delivery, const at::Tensor& policy);

  /// False, and it says so once, if the server has another NCCL than this process.
  bool can_push_to(const detail::Order& server);

  Gpu& gpu_;
  bool has_reported_version_ = false;
  const ModelConfig& model_;
  bool uses_nccl_;
  Duration limit_;
  std::unique_ptr<Communicator> communicator_;
  std::string communicator_id_;
  std::vector<std::uint64_t> members_;  ///< Of the communicator, from rank 1 on.
  Channel<detail::Receipt> receipts_;

  /// Each has a communicator of its own, so that one that fails breaks no other's.
  struct ServerLink {
    std::uint64_t engine = 0;
    std::string id{};
    std::unique_ptr<Communicator> communicator{};
  };
  std::map<int, ServerLink> servers_;  ///< By rank.
};

}  // namespace rlrun::rl
