// What a run has committed: where it resumes, and each checkpoint that it adds.
#pragma once

#include <rlrun/group.hpp>

#include "rl/checkpoint/checkpoints.hpp"
#include "rl/config/read_config.hpp"
#include "rl/tracking/run_folder.hpp"

namespace rlrun::rl {

class CheckpointManager {
 public:
  /// Throws if the folder holds a run that these settings and inputs cannot continue. Else it
  /// fills in the config's base model.
  CheckpointManager(const RunFolder& folder, ResolvedConfig& settings, const PromptSets& prompts);

  /// Of the newest checkpoint; nothing before that of step 0.
  [[nodiscard]] std::optional<long> last_step() const { return last_step_; }

  /// The newest whole checkpoint, to which it cuts the metrics.
  std::optional<Checkpoint> go_back();

  /// Writes the trainers' state. `commit` then makes it a checkpoint, and needs no other process.
  [[nodiscard]] Manifest prepare(long step, DataPosition position,
                                 const std::vector<TrainerState>& parts) const;
  void commit(const Manifest& manifest);

  /// From the newest checkpoint. Only a run that has finished has a final/.
  void write_final() const;

 private:
  std::optional<Checkpoint> read_newest();
  /// Fills in the config's base model, and adds its files to the inputs.
  void obtain_base(Config& config);
  void set_final_aside(const Manifest& resumed) const;

  const RunFolder& folder_;
  const ResolvedConfig& settings_;
  const PromptSets& prompts_;
  Inputs inputs_;
  Checkpoints checkpoints_;
  FileSum base_;
  std::optional<long> last_step_;
  std::optional<Checkpoint> unused_;  ///< What the constructor has read.
};

}  // namespace rlrun::rl
