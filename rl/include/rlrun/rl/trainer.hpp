// The trainer actor, which holds the policy model and its optimizer.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/rl/assets.hpp>
#include <rlrun/rl/data.hpp>
#include <rlrun/rl/trainer_state.hpp>

#include <memory>

namespace rlrun::rl {

class TrainerBackend;

/// The actor for one rank of data-parallel training. The user's training loop calls `step`. The
/// other methods, such as those for checkpointing, are called by the library's `Run` class.
class Trainer {
 public:
  explicit Trainer(const Config& config, const RunAssets& assets = own_assets());
  ~Trainer();

  /// Trains on one batch and returns the metrics. Call it on all ranks at once with the whole
  /// batch; each takes its share. All ranks skip an update whose loss or gradient is not finite,
  /// and count it (guarantee R6).
  Metrics step(const Batch& batch);

  /// Returns the batch's loss without updating anything. Like `step`, it is called on all ranks.
  double loss(const Batch& batch);
  /// Returns once this rank has started.
  void ping() const {}
  /// Loads the model and optimizer state. Call it on all ranks at once, before they do any other
  /// work. If `state` is empty, training starts from the base model's weights.
  void load(const TrainerState& state, const detail::ProcessGroupPost& post);

  // Only the built-in back end has the next three methods. An FSDP2 rank throws.
  /// Returns this rank's shard of the model weights and the optimizer state, for a checkpoint.
  [[nodiscard]] TrainerState save() const;
  /// Puts the policy's weights in the object store. It also sends them directly to the GPU of each
  /// inference engine that has requested this in `orders`.
  Weights publish(long version, long lineage, const std::vector<detail::Order>& orders);
  /// Returns a greedy completion of each prompt.
  [[nodiscard]] std::vector<Episode> complete(const std::vector<Prompt>& prompts) const;

  // Only the FSDP2 back end has the next five methods. They are called on all ranks at once.
  /// Copies this rank's state, and writes it to `folder` in the background.
  void start_saving(const std::filesystem::path& folder);
  /// Returns what `start_saving` has written, or nothing if that goes on and `waits` is false.
  std::optional<SavedShards> finish_saving(bool waits);
  /// Writes this rank's files of the policy's safetensors. The final model is in fp32, and any
  /// other is in the compute dtype.
  WrittenWeights write_model(const std::filesystem::path& folder, bool is_final);
  /// Writes the LoRA adapter alone, as peft loads it.
  void write_adapter(const std::filesystem::path& folder);
  /// Sends the policy by NCCL to this rank's share of the vLLM servers, as the version that
  /// `weights` names. Returns the ids of those that have confirmed it.
  std::vector<std::uint64_t> broadcast(const Weights& weights,
                                       const std::vector<detail::Order>& servers);

  /// Returns a file's checksum, so that the ranks can share the work of verifying a checkpoint.
  [[nodiscard]] FileSum checksum(const std::filesystem::path& file) const;

 private:
  std::unique_ptr<TrainerBackend> backend_;
};
RLRUN_ACTOR(Trainer, step, loss, ping, load, save, publish, complete, start_saving, finish_saving,
            write_model, write_adapter, broadcast, checksum);

}  // namespace rlrun::rl
