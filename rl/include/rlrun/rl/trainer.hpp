// The role that holds the policy and its optimizer.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <memory>

namespace rlrun::rl {

/// All that training has changed, in fp32. It does not depend on the number of ranks.
struct TrainerState {
  std::int64_t updates = 0;
  Buckets policy{};
  Buckets critic{};  ///< Empty unless the loss is PPO's.
  Buckets mean{};    ///< AdamW's, of the gradients of both.
  Buckets square{};
};

namespace detail {
/// An inbox for each rank, with the sender's rank on each item.
using ProcessGroupPost = std::vector<Channel<std::pair<int, Ref<Buffer>>>>;
}  // namespace detail

/// One of K data-parallel ranks. A pipeline calls `step`, and `Run` calls the rest.
class Trainer {
 public:
  explicit Trainer(const Config& config);
  ~Trainer();

  /// For all ranks at once, with the whole batch; each takes its share. All skip an update whose
  /// loss or gradient is not finite, and count it (R6).
  Metrics step(const Batch& batch);

  /// The same, but it changes nothing.
  double loss(const Batch& batch);
  /// Returns once this rank has started.
  void ping() const {}
  /// For all ranks at once, before anything else. An empty `state` stands for the base model.
  void load(const TrainerState& state, const detail::ProcessGroupPost& post);
  /// This rank's part of each array.
  [[nodiscard]] TrainerState save() const;
  /// Puts the policy in the store, and on the GPUs of the engines that have ordered it.
  Weights publish(long version, long lineage, const std::vector<detail::Order>& orders);
  /// The most likely answer to each prompt.
  [[nodiscard]] std::vector<Episode> complete(const std::vector<Prompt>& prompts) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};
RLRUN_ACTOR(Trainer, step, loss, ping, load, save, publish, complete);

}  // namespace rlrun::rl
