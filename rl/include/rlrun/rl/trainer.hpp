// The role that holds the policy and its optimizer.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <memory>

namespace rlrun::rl {

/// The model and optimizer state that a checkpoint saves, in fp32. It does not depend on the number
/// of ranks.
struct TrainerState {
  std::int64_t updates = 0;
  Buckets policy{};
  Buckets critic{};  ///< Empty unless the loss is PPO's.
  Buckets mean{};    ///< AdamW's first moment, for both the policy and the critic.
  Buckets square{};  ///< AdamW's second moment, likewise.
};

namespace detail {
/// The channels over which trainers exchange data: one inbox for each rank. Each item carries its
/// sender's rank.
using ProcessGroupPost = std::vector<Channel<std::pair<int, Ref<Buffer>>>>;
}  // namespace detail

/// The actor for one rank of data-parallel training. A pipeline calls `step`, and `Run` calls the
/// other methods.
class Trainer {
 public:
  explicit Trainer(const Config& config);
  ~Trainer();

  /// Trains on one batch and returns the metrics. Call it on all ranks at once with the whole
  /// batch; each takes its share. All ranks skip an update whose loss or gradient is not finite,
  /// and count it (R6).
  Metrics step(const Batch& batch);

  /// Returns the batch's loss without updating anything. Like `step`, it is called on all ranks.
  double loss(const Batch& batch);
  /// Returns once this rank has started.
  void ping() const {}
  /// Loads the model and optimizer state. Call it on all ranks at once, before they do any other
  /// work. An empty `state` stands for the base model.
  void load(const TrainerState& state, const detail::ProcessGroupPost& post);
  /// Returns this rank's shard of each array in `TrainerState`.
  [[nodiscard]] TrainerState save() const;
  /// Puts the policy's weights in the object store, and sends them to the GPUs of the engines in
  /// `orders`.
  Weights publish(long version, long lineage, const std::vector<detail::Order>& orders);
  /// Returns a greedy completion of each prompt.
  [[nodiscard]] std::vector<Episode> complete(const std::vector<Prompt>& prompts) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};
RLRUN_ACTOR(Trainer, step, loss, ping, load, save, publish, complete);

}  // namespace rlrun::rl
