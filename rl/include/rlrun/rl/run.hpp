// The API with which a driver manages a training run's settings, prompts, checkpoints and files.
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

namespace detail {

/// Whether the `generate` of `Role` is one of rlrun's, which all take concurrent calls.
template <class Role>
concept HasBuiltInGenerate =
    std::same_as<decltype(&Role::generate), decltype(&Role::BuiltInRole::generate)>;

}  // namespace detail

/// The driver's interface to a training run. For a training loop that uses it, see
/// examples/grpo/pipeline.cpp.
class Run {
 public:
  /// Parses the command line (`CONFIG.toml... [--set KEY=VALUE]...`) and locks the output folder.
  /// It then finds the last intact checkpoint, or prepares the base model if there is none. If
  /// `data` is empty, the prompts are loaded from the dataset named in the config.
  Run(const Session& session, int argc, char** argv, Dataset data = {},
      Method method = Method::reinforcement);
  ~Run();

  [[nodiscard]] const Config& config() const;
  /// Returns the models and other shared state to pass to the actors of `role`. Only "trainer" and
  /// "reference" get the base model's weights, and only "reward" gets the reward model.
  [[nodiscard]] RunAssets assets(const std::string& role) const;
  /// Returns the number of completed training steps.
  [[nodiscard]] long step() const;
  /// Returns whether the run is over: either the final model is saved, or the run was asked to stop
  /// and has saved a checkpoint.
  [[nodiscard]] bool finished() const;

  /// Spawns the actor group that the config table `[roles.NAME]` describes, with its own
  /// supervisor. The actor class's constructor may take `(Config, RunAssets)`, `(Config)` or no
  /// arguments.
  template <class Role>
  [[nodiscard]] Group<Role> hire(const std::string& name) const {
    auto [size, options] = terms_of(name, detail::HasBuiltInGenerate<Role>);
    // An actor with coroutine methods interleaves its calls on a single thread. For such an actor,
    // use the `concurrency` setting as the limit on calls in progress, not as a thread count.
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

  /// Makes evaluation score one greedy answer to each held-out prompt with `score`, instead of
  /// `ExactMatch`. All the answers are generated as one batch.
  void evaluate_with(std::function<Ref<std::vector<double>>(const Samples&)> score);
  /// Does the same with `Scorer::assess`, so that evaluation reports the rewards' figures too.
  void evaluate_with(std::function<Ref<Scores>(const Samples&)> assess);
  /// Makes evaluation sample its episodes with `recipe`, so in the pipeline's own environment. If
  /// there is a `score` too, that takes the held-out prompts where one greedy turn is all they
  /// need.
  void evaluate_with(EvaluationRecipe recipe);

  /// Calls `train` repeatedly until the run is finished. `train` receives trainer handles whose
  /// calls throw `Restarted` if a trainer has died. The last checkpoint is restored at the start,
  /// and again whenever a trainer dies or the published weights are lost. With
  /// `roles.trainer.min_replicas`, they may be handles to other trainers than `trainers`.
  void until_finished(const Group<Trainer>& trainers,
                      const std::function<void(const Group<Trainer>&)>& train);
  /// Rolls the trainers, the dataset position and metrics.jsonl back to the last intact checkpoint
  /// (guarantee R5). Pass handles from `Group::pinned`: they throw `Restarted` instead of calling a
  /// trainer that has restarted and lost its state.
  void restore(const Group<Trainer>& trainers);

  /// Publishes the trainers' weights by the transport that `weight_broadcast.type` selects, and
  /// returns a handle to them.
  Weights publish(const Group<Trainer>& trainers);
  /// Starts the rollouts for training step `step`, by calling `recipe` once per prompt to submit
  /// that prompt's actor calls. It starts nothing if `step` is at or past the `max_steps` setting.
  [[nodiscard]] Sampling sample(long step, Recipe recipe);
  /// Returns the next batch of an SFT run: the step's prompts, with their answers marked as the
  /// tokens to train on.
  [[nodiscard]] Batch examples();
  /// Completes a training step: logs its metrics and advances the step counter. It also runs an
  /// evaluation or saves a checkpoint if one is due.
  void commit(const Group<Trainer>& trainers, const std::vector<Metrics>& results);

 private:
  /// Returns the replica count and spawn options for a role such as "trainer". It also records the
  /// role's GPUs in usage.json, the run's report of resource usage.
  [[nodiscard]] std::pair<int, Options> terms_of(const std::string& role, bool is_built_in) const;

  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun::rl
