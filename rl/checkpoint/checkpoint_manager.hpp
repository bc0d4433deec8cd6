// `CheckpointManager` finds the checkpoint that a run resumes from, commits new ones, and writes
// the final model.
#pragma once

#include "rl/checkpoint/checkpoints.hpp"
#include "rl/config/read_config.hpp"
#include "rl/model_source/base_model.hpp"
#include "rl/tracking/run_folder.hpp"

namespace rlrun::rl {

class CheckpointManager {
 public:
  /// Finds the newest checkpoint, and obtains the base model. Throws if the output folder holds an
  /// earlier run that cannot be resumed with these settings and inputs.
  CheckpointManager(const RunFolder& folder, const ResolvedConfig& settings,
                    const PromptSets& prompts);

  [[nodiscard]] const LoadedModel& base() const { return base_.model; }
  [[nodiscard]] const Inputs& inputs() const { return inputs_; }

  /// Returns the step of the newest checkpoint, or nothing until step 0's checkpoint is committed.
  [[nodiscard]] std::optional<long> last_step() const { return last_step_; }

  /// Returns the newest intact checkpoint, and truncates metrics.jsonl to its step. `summer`
  /// verifies the shards of FSDP2 trainers.
  std::optional<Checkpoint> go_back(const FileSummer& summer);

  /// Writes the trainers' state to a checkpoint's files, and returns the checkpoint's manifest.
  /// Pass it to `commit`, which completes the checkpoint without calling any other process.
  [[nodiscard]] Manifest prepare(long step, DataPosition position,
                                 const std::vector<TrainerState>& parts) const;
  void commit(const Manifest& manifest);

  /// Returns the folder into which FSDP2 trainers write the checkpoint of `step`.
  [[nodiscard]] std::filesystem::path shards_of(long step) const;

  [[nodiscard]] std::filesystem::path final_folder() const { return folder_.path() / "final"; }
  /// Returns whether FSDP2 trainers have yet to write final/, which the driver cannot do for them.
  [[nodiscard]] bool awaits_final() const;
  /// Writes final/ from the newest checkpoint, unless FSDP2 trainers have. Only a finished run has
  /// a final/ folder.
  void write_final() const;

 private:
  std::optional<Checkpoint> read_newest(const FileSummer& summer = {});
  /// Obtains the base model, and records its files' checksums among the run's inputs.
  void obtain_base();
  void set_final_aside(const Manifest& resumed) const;

  const RunFolder& folder_;
  const ResolvedConfig& settings_;
  const PromptSets& prompts_;
  Inputs inputs_;
  Checkpoints checkpoints_;
  SavedModel base_;
  /// When each weight file in base/ was last written, for FSDP2 trainers, which read them again at
  /// each rollback.
  std::vector<std::filesystem::file_time_type> base_times_;
  std::optional<long> last_step_;
  /// The newest checkpoint, which the constructor has loaded. It is cached so that restoring the
  /// run's state at startup need not read it from disk again.
  std::optional<Checkpoint> unused_;
};

}  // namespace rlrun::rl
