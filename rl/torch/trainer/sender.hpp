// The trainer's side of GPU-to-GPU weight sync. It sends weights by CUDA IPC to inference engines
// on the same GPU, and by NCCL to the other engines. An engine that does not receive them either
// way reads them from the object store (guarantee R2).
#pragma once

#include <set>

#include "rl/model/llama_shape.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/weight_sync/deliveries.hpp"

namespace rlrun::rl {

class Sender {
 public:
  Sender(Gpu& gpu, LlamaShape shape, const BroadcastConfig& broadcast);

  /// Sends the policy weights to the inference engines that requested them in `orders`. Returns the
  /// ids of the engines that confirmed receiving all of them. Every wait has a timeout.
  /// `shared_handle` is the CUDA IPC handle of the GPU allocation that begins with the weights.
  std::vector<std::uint64_t> deliver(const Weights& weights, const at::Tensor& policy,
                                     const std::string& shared_handle,
                                     std::vector<detail::Order> orders);

 private:
  /// Broadcasts the policy weights by NCCL to the inference engines in `members`. Returns the ids
  /// of all those engines on success, and an empty set on failure.
  std::set<std::uint64_t> broadcast(const std::vector<detail::Order>& members,
                                    detail::Delivery delivery, const at::Tensor& policy);

  /// Sends the policy weights to a vLLM server with one NCCL broadcast per parameter, as vLLM
  /// expects. Returns false on failure.
  bool push(const detail::Order& server, detail::Delivery delivery, const at::Tensor& policy);

  Gpu& gpu_;
  LlamaShape shape_;
  bool uses_nccl_;
  Duration limit_;
  std::unique_ptr<Communicator> communicator_;
  std::string communicator_id_;
  /// The ids of the inference engines in the NCCL communicator, in rank order. The trainer is rank
  /// 0, and is not listed.
  std::vector<std::uint64_t> members_;
  Deliveries deliveries_{limit_};

  /// The NCCL connection to one vLLM server. Each server has its own communicator, so that one
  /// failure does not break the others.
  struct ServerLink {
    std::uint64_t engine = 0;
    std::string id{};
    std::unique_ptr<Communicator> communicator{};
  };
  /// The connection to each vLLM server, by the server's index.
  std::map<int, ServerLink> servers_;
};

}  // namespace rlrun::rl
