#pragma once

#include "rl/backends/role_backends.hpp"
#include "rl/rollout/turns.hpp"
#include "rl/torch/trainer/objective.hpp"
#include "rl/torch/trainer/sender.hpp"
#include "rl/torch/trainer/sharded_parameters.hpp"

namespace rlrun::rl {

/// The built-in trainer back end. Each instance is one rank of data-parallel training of a Llama
/// model, with ZeRO-1 optimizer sharding.
class BuiltInTrainer final : public TrainerBackend {
 public:
  BuiltInTrainer(const Config& config, const RunAssets& assets);

  Metrics step(const Batch& batch) override;
  double loss(const Batch& batch) override;
  void load(const TrainerState& state, const detail::ProcessGroupPost& post) override;
  TrainerState save() override;
  Weights publish(long version, long lineage, const std::vector<detail::Order>& orders) override;
  std::vector<Episode> complete(const std::vector<Prompt>& prompts) override;

 private:
  /// Returns the parameters. Throws unless `load` has been called.
  ShardedParameters& loaded();

  LossSettings settings_;
  TurnSettings turn_settings_;
  BroadcastConfig broadcast_;
  std::int64_t max_steps_;
  Duration exchange_limit_;
  LlamaShape shape_;
  Buckets base_;
  Device device_;
  std::unique_ptr<const Tokenizer> tokenizer_;
  std::optional<ProcessGroup> process_group_;
  std::optional<ShardedParameters> learner_;
  std::optional<Sender> sender_;
  bool sends_deltas_ = false;
  Weights published_;  ///< The weights from which the next delta leads.
};

}  // namespace rlrun::rl
