// The driver's side of a training run: its settings, prompts, checkpoints and files.
#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/sampling.hpp>
#include <rlrun/rl/trainer.hpp>
#include <rlrun/session.hpp>

namespace rlrun::rl {

/// The kind of training: reinforcement learning or supervised fine-tuning (SFT).
enum class Method {
  reinforcement,
  supervised  ///< Supervised fine-tuning, which takes the same config keys as `rlrun sft`.
};

/// A training run, as its driver controls it. A training loop calls its methods: see
/// examples/grpo/pipeline.cpp.
class Run {
 public:
  /// Parses `CONFIG.toml... [--set KEY=VALUE]...`, locks the output folder, and finds its last
  /// intact checkpoint or else prepares the base model. If `data` is empty, it loads the prompts
  /// that the config names.
  Run(const Session& session, int argc, char** argv, Dataset data = {},
      Method method = Method::reinforcement);
  ~Run();

  [[nodiscard]] const Config& config() const;
  /// Returns the models and other shared state to pass to the actors of `role`. Only "trainer" and
  /// "reference" get the base model's weights, and only "reward" gets the reward model.
  [[nodiscard]] RunAssets assets(const std::string& role) const;
  /// Returns the number of steps that have been committed.
  [[nodiscard]] long step() const;
  /// Returns whether the final model is written, or the run has stopped on request at a checkpoint.
  [[nodiscard]] bool finished() const;

  /// Spawns the actor group that `[roles.NAME]` describes, under a supervisor of its own. The
  /// constructor of `Role` takes the `Config` and the `RunAssets`, only the `Config`, or nothing.
  template <class Role>
  [[nodiscard]] Group<Role> hire(const std::string& name) const {
    auto [size, options] = terms_of(name);
    // An actor with coroutine methods expects a single thread, on which its calls interleave. So
    // the role's `concurrency` setting limits how many calls are in progress at once, instead of
    // setting the number of threads.
    if (rlrun::detail::has_coroutines(typeid(Role))) {
      options.max_open_calls = std::exchange(options.concurrency, 1);
    }
    if constexpr (detail::TakesAssets<Role>) {
      return spawn_group<Role>(size, options, config(), assets(name));
    } else if constexpr (std::constructible_from<Role, const Config&>) {
      return spawn_group<Role>(size, options, detail::HiredConfig{config(), assets(name)});
    } else {
      return spawn_group<Role>(size, options);
    }
  }

  /// Makes evaluation score the held-out prompts with `score` instead of `ExactMatch`.
  void evaluate_with(std::function<Ref<std::vector<double>>(const Samples&)> score);

  /// Calls `train` repeatedly until the run is finished. `train` gets `trainers.pinned()`: handles
  /// whose calls throw `Restarted` if a trainer has died. This function calls `restore` at the
  /// start, and again whenever a trainer or the published weights are lost.
  void until_finished(const Group<Trainer>& trainers,
                      const std::function<void(const Group<Trainer>&)>& train);
  /// Rolls the trainers, the data position and metrics.jsonl back to the last intact checkpoint
  /// (guarantee R5). `trainers` must come from `Group::pinned`, whose handles throw `Restarted`
  /// instead of calling a trainer that has restarted and lost its state.
  void restore(const Group<Trainer>& trainers);

  /// Publishes the trainers' weights by the transport that `weight_broadcast.type` selects, and
  /// returns a handle to them.
  Weights publish(const Group<Trainer>& trainers);
  /// Starts the rollouts of `step`. For each of the step's prompts it calls `recipe`, which starts
  /// that prompt's actor calls. If `step` is `max_steps` or later, it starts none.
  [[nodiscard]] Sampling sample(long step, Recipe recipe);
  /// Returns the next batch of an SFT run: the step's prompts, with their answers marked as the
  /// tokens to train on.
  [[nodiscard]] Batch examples();
  /// Records the step's metrics and advances to the next step. It evaluates and checkpoints when
  /// those are due.
  void commit(const Group<Trainer>& trainers, const std::vector<Metrics>& results);

 private:
  /// Returns the role's number of replicas and its spawn options, and adds its GPUs to usage.json.
  [[nodiscard]] std::pair<int, Options> terms_of(const std::string& role) const;

  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun::rl
