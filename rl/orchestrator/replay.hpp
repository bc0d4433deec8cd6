// Decides which steps take their batches from the batch log.
//
// Guarantee R10: a batch that has been collected is not sampled again. The replayed steps are those
// that follow the checkpoint without a gap, since each was sampled with the weights of the last.
#pragma once

#include "rl/config/read_config.hpp"
#include "rl/data/prompt_loader.hpp"
#include "rl/model_source/checksums.hpp"
#include "rl/tracking/batch_log.hpp"

namespace rlrun::rl {

class Replay {
 public:
  /// `log` must outlive this object.
  Replay(BatchLog& log, const ResolvedConfig& settings, const Inputs& inputs);

  /// Goes back to the checkpoint of `step`. Unless `is_trusted`, the later batches are deleted.
  void rewind(long step, bool is_trusted);
  /// Returns the batch of `step` if it is the next to replay, and `loader` still has its prompts.
  /// Otherwise the replay is over, and the batches that are left of it are deleted.
  std::optional<LoggedBatch> take(long step, const PromptLoader& loader);
  /// Returns the checksum that marks a new batch of `step` as one to replay. It is empty for a
  /// step's second batch, since the log holds one.
  std::string recipe_for(long step);

 private:
  void end();

  BatchLog& log_;
  /// The checksum of the program, and of the settings and inputs that its samples depend on.
  std::string recipe_;
  long newest_ = 0;  ///< The last step that has been replayed or logged since `rewind`.
  bool is_over_ = true;
};

}  // namespace rlrun::rl
