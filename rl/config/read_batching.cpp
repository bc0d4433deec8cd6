#include "rl/config/read_batching.hpp"

namespace rlrun::rl {
namespace {

constexpr std::int64_t kMaxConcurrency = 4096;

std::int64_t default_slots(const Config& config) {
  const Backend backend = config.inference.backend;
  // SFT has no rollout groups, so its evaluations get the slots of a group of the default size.
  const std::int64_t group = config.trainer.loss == Loss::supervised
                                 ? SamplingConfig{}.rollouts_per_example
                                 : config.sampling.rollouts_per_example;
  // llama-server reserves a whole context for each slot.
  if (backend == Backend::llama_server) return std::min<std::int64_t>(group, 16);
  return backend == Backend::built_in && config.roles.rollout.gpus == 0 ? 64 : 256;
}

std::int64_t default_concurrency(const Config& config, std::int64_t per_call) {
  // A call stays open until its longest sequence ends, which takes about three times the mean.
  constexpr std::int64_t kCallsPerFullBatch = 3;
  // An environment's episodes spend much of their time waiting for tools.
  constexpr std::int64_t kLeastWithWaits = 16;
  const InferenceConfig& inference = config.inference;
  const bool is_built_in = inference.backend == Backend::built_in;
  if (inference.backend == Backend::transformers)
    return std::clamp(inference.dp * 2, kLeastWithWaits, kMaxConcurrency);
  const std::int64_t for_one = kCallsPerFullBatch * inference.max_sequences / per_call;
  const std::int64_t calls =
      is_built_in
          ? for_one
          : for_one * inference.dp / std::max<std::int64_t>(config.roles.rollout.replicas, 1);
  return std::clamp<std::int64_t>(
      calls, is_built_in && !config.plays_in_python() ? 2 : kLeastWithWaits, kMaxConcurrency);
}

}  // namespace

void read_batching(Settings& settings, std::int64_t per_call, Config& config) {
  InferenceConfig& inference = config.inference;
  inference.max_sequences = default_slots(config);
  settings.read("inference.max_sequences", inference.max_sequences, 1, 4096);
  settings.read("inference.cache_gb", inference.cache_gb, 0, 1e4);
  std::int64_t given = 0;
  settings.read("roles.rollout.concurrency", given, 0, kMaxConcurrency);
  RoleConfig& rollout = config.roles.rollout;
  rollout.concurrency = given > 0 ? given : default_concurrency(config, per_call);
  rollout.is_concurrency_implied =
      given == 0 && inference.backend == Backend::built_in && !config.plays_in_python();
}

}  // namespace rlrun::rl
