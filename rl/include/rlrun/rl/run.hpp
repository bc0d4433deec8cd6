// The driver's side of a training run: its settings, prompts, recovery and files.
#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/roles.hpp>
#include <rlrun/session.hpp>

#include <functional>
#include <memory>

namespace rlrun::rl {

/// The work in flight for one prompt.
struct Attempt {
  Ref<Samples> samples;
  Ref<std::vector<double>> rewards;
  Ref<Logprobs> reference;
};

/// A loop over these reads like the algorithm: see examples/grpo/pipeline.cpp.
class Run {
 public:
  /// Reads `CONFIG.toml... [--set KEY=VALUE]...`, and prepares the output folder.
  Run(const Session& session, int argc, char** argv);
  ~Run();

  [[nodiscard]] const Config& config() const;
  /// How many steps have been committed.
  [[nodiscard]] long step() const;
  /// All steps are done, and the final model is written.
  [[nodiscard]] bool finished() const;

  /// Calls `one_step` with the pinned trainers until the run is finished, and `restore` as needed.
  void until_finished(const Group<Trainer>& trainers,
                      const std::function<void(const Group<Trainer>&)>& one_step);

  /// Call it first, and again after `Restarted` or `ObjectLost`, with a pinned group. It takes the
  /// trainers, the data and metrics.jsonl back to the last recovery point. The first time, it has
  /// the trainers make the base model.
  void restore(const Group<Trainer>& trainers);
  /// The base model's weights, once `restore` has run.
  [[nodiscard]] const Weights& base() const;
  Weights publish(const Group<Trainer>& trainers);

  /// Starts `recipe` for each prompt of this step, waits, and gives the groups their advantages. A
  /// group with a reward that is not finite is dropped and counted (R6).
  Batch sample(const std::function<Attempt(const Prompt&)>& recipe);
  /// Records the step and moves on. It evaluates when that is due, and writes the final model.
  void commit(const Group<Trainer>& trainers, const std::vector<Metrics>& results);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun::rl
