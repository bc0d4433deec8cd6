// The types for weight synchronization from the trainers to the inference engines.
#pragma once

#include <rlrun/buffer.hpp>
#include <rlrun/channel.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::rl {

/// A flat array of numbers, such as weights. It is split into buckets so that no single object in
/// the object store is as large as the whole model.
using Buckets = std::vector<Ref<Buffer>>;

/// A small handle that locates one version of the policy's weights. Each call that needs the
/// weights takes it as an argument, so an inference engine can always load them before it generates
/// (guarantee R2).
struct Weights {
  long version = 0;  ///< The number of steps that the weights have been trained for.
  /// A counter that grows at each rollback to a checkpoint. It tells apart weights that have the
  /// same `version` from before and after a rollback.
  long lineage = 0;
  Buckets buckets{};
  /// If it is set, the weights are in this folder in Hugging Face's format, and `buckets` is empty.
  std::filesystem::path folder{};
  bool bf16 = false;  ///< Whether the weights are in bf16 rather than fp32.
  /// The ids of the engines that already have these weights on their GPUs.
  std::vector<std::uint64_t> delivered{};
};

namespace detail {

/// An inference engine's reply to the trainer after a GPU-to-GPU weight transfer.
struct Receipt {
  std::uint64_t engine = 0;
  std::uint64_t delivery = 0;
  bool whole = false;  ///< Whether all of the weights arrived.
};

/// The trainer's message that tells an engine how to receive the next weights on its GPU.
struct Delivery {
  std::uint64_t id = 0;
  long version = 0;
  long lineage = 0;
  bool bf16 = false;
  Channel<Receipt> receipts{};
  /// A handle to shared GPU memory, for an engine on the trainer's GPU.
  std::string shared_memory{};
  std::string communicator{};  ///< The NCCL unique id, for an engine on another GPU.
  int rank = 0;
  int size = 0;
};

/// An engine's request that the trainer send the next weights to its GPU. The trainer answers with
/// one `Delivery`.
struct Order {
  std::uint64_t engine = 0;
  int rank = 0;
  int incarnation = 0;
  std::string gpu{};
  Channel<Delivery> inbox{};
  /// The number of ranks of the vLLM server that receives the weights, or 0 for a built-in engine.
  int server_ranks = 0;
  int nccl_version = 0;  ///< The vLLM server's NCCL version.
};

}  // namespace detail
}  // namespace rlrun::rl
