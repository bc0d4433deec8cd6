// The interface of python/rlrun/_hosted/trainer.py.
#pragma once

#include <rlrun/rl/trainer_state.hpp>

#include "rl/hosted/micro_batches.hpp"
#include "rl/hosted/python_side.hpp"

namespace rlrun::rl {

/// One vLLM server to which a rank broadcasts.
struct ServerLink {
  int index;
  std::string communicator;
  int size;
};

struct FsdpRank {
  void ping();
  bool load(const std::filesystem::path& folder, std::int64_t updates);
  Metrics step(const std::vector<RankShare>& shares, double lr);
  double loss(const RankShare& share);
  void start_saving(const std::filesystem::path& folder);
  std::optional<SavedShards> finish_saving(bool waits);
  WrittenWeights write_model(const std::filesystem::path& folder, bool is_final);
  void write_adapter(const std::filesystem::path& folder);
  int nccl_version();
  std::string new_communicator_id();
  std::vector<std::vector<detail::TensorInfo>> describe_buckets();
  std::vector<std::string> broadcast(const std::vector<ServerLink>& servers);
};
RLRUN_INTERFACE(FsdpRank, ping, load, step, loss, start_saving, finish_saving, write_model,
                write_adapter, nccl_version, new_communicator_id, describe_buckets, broadcast);

}  // namespace rlrun::rl
