// The driver's side of a training run: its settings, prompts, checkpoints and files.
#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/sampling.hpp>
#include <rlrun/rl/trainer.hpp>
#include <rlrun/session.hpp>

namespace rlrun::rl {

enum class Method {
  reinforcement,
  supervised  ///< With the keys of `rlrun sft`.
};

/// A loop over these reads like the algorithm: see examples/grpo/pipeline.cpp.
class Run {
 public:
  /// Reads `CONFIG.toml... [--set KEY=VALUE]...`, takes the output folder, and finds its last whole
  /// checkpoint or else makes the base model. Without `data`, the prompts are the config's.
  Run(const Session& session, int argc, char** argv, Dataset data = {},
      Method method = Method::reinforcement);
  ~Run();

  [[nodiscard]] const Config& config() const;
  /// How many steps have been committed.
  [[nodiscard]] long step() const;
  /// The final model is written, or a stop was requested and is checkpointed.
  [[nodiscard]] bool finished() const;

  /// Spawns the group that `[roles.NAME]` describes, under a supervisor of its own.
  template <class Role>
  [[nodiscard]] Group<Role> hire(const std::string& name) const {
    const auto [size, options] = terms_of(name);
    return spawn_group<Role>(size, options, config());
  }

  /// Held-out prompts are then judged by `score`, and not by `ExactMatch`.
  void evaluate_with(std::function<Ref<std::vector<double>>(const Samples&)> score);

  /// Until the run is finished, calls `train` with the pinned trainers. Before the first call, and
  /// after trainers or weights were lost, it calls `restore`.
  void until_finished(const Group<Trainer>& trainers,
                      const std::function<void(const Group<Trainer>&)>& train);
  /// Takes pinned trainers, the data and metrics.jsonl to the last whole checkpoint (R5).
  void restore(const Group<Trainer>& trainers);

  /// The trainers' weights, by the config's carrier.
  Weights publish(const Group<Trainer>& trainers);
  /// Starts `recipe` for each prompt of that step; for none past `max_steps`.
  [[nodiscard]] Sampling sample(long step, Recipe recipe);
  /// For a supervised run: the next step's prompts, with their answers as the policy's turns.
  [[nodiscard]] Batch examples();
  /// Records the step and moves on. It evaluates and checkpoints when those are due.
  void commit(const Group<Trainer>& trainers, const std::vector<Metrics>& results);

 private:
  [[nodiscard]] std::pair<int, Options> terms_of(const std::string& role) const;

  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun::rl
