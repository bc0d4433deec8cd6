// Weights on their way from the trainers to the engines.
#pragma once

#include <rlrun/buffer.hpp>
#include <rlrun/channel.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::rl {

/// One array of numbers in pieces, so that no object is as large as a model.
using Buckets = std::vector<Ref<Buffer>>;

/// An argument of each call that needs it, so no engine ever serves without current weights (R2).
/// It is small: it says where the carriers have put them.
struct Weights {
  long version = 0;  ///< The steps that they have been trained for.
  long lineage = 0;  ///< Grows at each rollback, after which a version names other weights.
  Buckets buckets{};
  std::filesystem::path folder{};  ///< In place of `buckets`: a model as Hugging Face loads it.
  bool bf16 = false;               ///< Else fp32.
  std::vector<std::uint64_t> delivered{};  ///< The engines that have them on their GPUs already.
};

namespace detail {

struct Receipt {
  std::uint64_t engine = 0;
  std::uint64_t delivery = 0;
  bool whole = false;
};

/// Tells an engine how to take the next version onto its GPU.
struct Delivery {
  std::uint64_t id = 0;
  long version = 0;
  long lineage = 0;
  bool bf16 = false;
  Channel<Receipt> receipts{};
  std::string shared_memory{};  ///< For an engine on the trainer's GPU.
  std::string communicator{};   ///< For any other.
  int rank = 0;
  int size = 0;
};

/// An engine's request for one `Delivery`.
struct Order {
  std::uint64_t engine = 0;
  int rank = 0;
  int incarnation = 0;
  std::string gpu{};
  Channel<Delivery> inbox{};
  int server_ranks = 0;  ///< Set for a vLLM server, whose processes then take the weights.
  int nccl_version = 0;  ///< That server's.
};

}  // namespace detail
}  // namespace rlrun::rl
