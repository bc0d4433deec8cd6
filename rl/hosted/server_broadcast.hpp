// The C++ side of an FSDP2 rank's broadcast to vLLM servers. Every rank gathers each bucket, so the
// ranks share the servers among them.
#pragma once

#include "rl/hosted/fsdp_rank.hpp"
#include "rl/weight_sync/deliveries.hpp"

namespace rlrun::rl {

class ServerBroadcast {
 public:
  /// `python` must outlive this object.
  ServerBroadcast(const PythonSide<FsdpRank>& python, Duration limit);

  /// Sends the policy to `servers`, and returns the ids of those that confirm it. All ranks call it
  /// together, also those without a server.
  std::vector<std::uint64_t> send(const Weights& weights,
                                  const std::vector<detail::Order>& servers);

 private:
  const PythonSide<FsdpRank>& python_;
  Deliveries deliveries_;
  int nccl_version_;
  std::vector<std::vector<detail::TensorInfo>> buckets_;
  /// The NCCL unique id of the communicator with each server, by the id of the server's proxy.
  std::map<std::uint64_t, std::string> communicators_;
};

}  // namespace rlrun::rl
