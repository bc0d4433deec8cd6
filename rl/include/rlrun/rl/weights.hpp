// The types for weight synchronization from the trainers to the inference engines.
#pragma once

#include <rlrun/buffer.hpp>
#include <rlrun/channel.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rlrun::rl {

/// A flat array of numbers, such as weights. It is split into buckets so that no single object in
/// the object store is as large as the whole model.
using Buckets = std::vector<Ref<Buffer>>;

/// The changes from one version of the weights to the next. It gives the new ones exactly.
struct WeightsDelta {
  long base_version = 0;   ///< The version that it applies to, in the same lineage.
  std::uint64_t node = 0;  ///< The id of the node that has the whole weights, and needs no delta.
  /// For each bucket, its changes and the checksum of the result.
  Buckets changes{};
  std::vector<std::uint64_t> checksums{};
  double share = 0;  ///< Its size, as a share of the whole weights' bytes.
};

/// A small handle to one version of the policy's weights. It is passed to every call that needs the
/// weights, so an inference engine can always load that version before it generates (guarantee R2).
struct Weights {
  long version = 0;  ///< The number of steps that the weights have been trained for.
  /// A counter that increases each time training rolls back to a checkpoint. Step numbers repeat
  /// after a rollback, so this counter distinguishes the new weights from the discarded ones.
  long lineage = 0;
  Buckets buckets{};
  /// The folder that holds the weights in Hugging Face format, if they were published to disk
  /// instead of to the object store. With LoRA it may hold only the adapter.
  std::filesystem::path folder{};
  bool bf16 = false;  ///< Whether the weights are in bf16 rather than fp32.
  /// The ids of the inference engines that already have these weights on their GPUs.
  std::vector<std::uint64_t> delivered{};
  std::optional<WeightsDelta> delta{};
};

namespace detail {

/// An inference engine's reply to the trainer after a GPU-to-GPU weight transfer.
struct Receipt {
  std::uint64_t engine = 0;
  std::uint64_t delivery = 0;
  bool whole = false;  ///< Whether all of the weights arrived.
};

/// One of a model's tensors, as its files in Hugging Face's format have it.
struct TensorInfo {
  std::string name{};
  std::string dtype{};  ///< Its name in torch, such as "bfloat16".
  std::vector<std::int64_t> shape{};
};

/// A message from the trainer that tells an inference engine how to receive the next weight update
/// directly on its GPU.
struct Delivery {
  std::uint64_t id = 0;
  long version = 0;
  long lineage = 0;
  bool bf16 = false;
  Channel<Receipt> receipts{};
  /// A handle to shared GPU memory, used when the inference engine runs on the trainer's GPU.
  std::string shared_memory{};
  /// The NCCL unique id, used when the inference engine is not on the trainer's GPU.
  std::string communicator{};
  int rank = 0;
  int size = 0;
  /// For a vLLM server, the tensors in the order of their broadcasts. Each bucket has the timeout.
  std::vector<std::vector<TensorInfo>> buckets{};
};

/// An inference engine's request to receive the next weight update directly on its GPU. The trainer
/// replies with one `Delivery` message, which says how the weights will be transferred.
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

/// The driver's answer to a `Demand`.
struct DemandedFiles {
  Weights weights{};
  std::string failure{};  ///< Why the trainers could not write them, or empty.
};

/// An inference server's request for the files of weights whose broadcast it has missed.
struct Demand {
  Channel<DemandedFiles> answers{};
};

}  // namespace detail
}  // namespace rlrun::rl
