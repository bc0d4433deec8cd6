// The interfaces to the tensor computation of the trainer and of the reference model.
#pragma once

#include <rlrun/rl/data.hpp>
#include <rlrun/rl/trainer_state.hpp>

namespace rlrun::rl {

/// The back end that does a trainer rank's tensor computation. Each method has the same contract as
/// the `Trainer` method of the same name.
class TrainerBackend {
 public:
  virtual ~TrainerBackend() = default;

  virtual Metrics step(const Batch& batch) = 0;
  virtual double loss(const Batch& batch) = 0;
  virtual void load(const TrainerState& state, const detail::ProcessGroupPost& post) = 0;
  virtual TrainerState save() = 0;
  virtual Weights publish(long version, long lineage, const std::vector<detail::Order>& orders) = 0;
  virtual std::vector<Episode> complete(const std::vector<Prompt>& prompts) = 0;
  virtual void start_saving(const std::filesystem::path& /*folder*/) { refuse_files(); }
  virtual std::optional<SavedShards> finish_saving(bool /*waits*/) { refuse_files(); }
  virtual WrittenWeights write_model(const std::filesystem::path& /*folder*/, bool /*is_final*/) {
    refuse_files();
  }
  virtual void write_adapter(const std::filesystem::path& /*folder*/) { refuse_files(); }
  virtual std::vector<std::uint64_t> broadcast(const Weights& /*weights*/,
                                               const std::vector<detail::Order>& /*servers*/) {
    throw Error("only FSDP2 trainers broadcast together; use Run::publish");
  }

 private:
  [[noreturn]] static void refuse_files() { throw Error("only FSDP2 trainers write files"); }
};

/// The back end that runs the reference model's forward passes.
class ReferenceBackend {
 public:
  virtual ~ReferenceBackend() = default;

  /// Returns the base model's log-probability of each token that the policy generated. It is
  /// thread-safe.
  [[nodiscard]] virtual Logprobs logprobs(const Samples& samples) const = 0;
};

}  // namespace rlrun::rl
