// Estimates what a run's roles need of memory and disk. All sizes are in bytes.
#pragma once

#include "rl/planning/model_size.hpp"

namespace rlrun::rl {

/// The peak memory of one actor's tensors.
struct Memory {
  double device = 0;  ///< On its GPU, or on the host if it has none.
  double host = 0;    ///< What it offloads to the host.
  /// What it also holds on the host while a checkpoint is written.
  double staged = 0;
};

/// Returns the size of one number in the trainer's compute dtype.
double compute_bytes(const Config& config);

/// Returns the memory of one trainer rank, whose micro-batch has `tokens` tokens.
Memory fsdp_rank_memory(const ModelSize& model, const Config& config, double tokens);
Memory built_in_rank_memory(const ModelSize& model, const Config& config);

/// Returns the number of GPUs of one inference engine.
double engine_gpus(const Config& config);

/// Returns what each GPU of an inference engine needs for the weights and one episode's KV cache.
double engine_memory(const ModelSize& model, const Config& config, double episode_tokens);

/// Returns the size of one weight update for one engine.
double update_bytes(const ModelSize& model, const Config& config);

double checkpoint_bytes(const ModelSize& model, const Config& config);

}  // namespace rlrun::rl
