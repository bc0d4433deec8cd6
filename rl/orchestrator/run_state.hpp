// The driver's state of a run, and what happens to it at the end of a step and after a failure.
#pragma once

#include <rlrun/rl/run.hpp>

#include "rl/checkpoint/checkpoint_manager.hpp"
#include "rl/common/progress.hpp"
#include "rl/common/waiting.hpp"
#include "rl/orchestrator/background_save.hpp"
#include "rl/orchestrator/evaluator.hpp"
#include "rl/orchestrator/greedy_answers.hpp"
#include "rl/orchestrator/idle_meter.hpp"
#include "rl/orchestrator/jobs.hpp"
#include "rl/orchestrator/replay.hpp"
#include "rl/orchestrator/trainer_group.hpp"
#include "rl/rewards/verifier.hpp"
#include "rl/search/trial.hpp"
#include "rl/tracking/step_record.hpp"
#include "rl/tracking/trackers.hpp"
#include "rl/tracking/usage.hpp"
#include "rl/weight_sync/publisher.hpp"

namespace rlrun::rl {

/// Leaves the user's loop at a checkpoint, so that more trainers can go on from it.
struct Growth : Restarted {
  using Restarted::Restarted;
};

/// A step whose evaluation runs beside the next step's training. Its line and its checkpoint wait
/// for that evaluation, so that no resumed run lacks one. The engines get no newer weights
/// meanwhile.
struct HeldStep {
  long step = 0;
  Metrics metrics{};
  bool is_saved = false;
  std::optional<Manifest> manifest{};
  std::unique_ptr<Evaluation> evaluation{};
};

class Run::State {
 public:
  static constexpr std::size_t kMaxOrders = 65536;

  State(const Session& given, ResolvedConfig resolved, Dataset dataset);

  /// Rolls the data position and metrics.jsonl back to the last intact checkpoint, and returns that
  /// checkpoint. `summer` verifies the shards of FSDP2 trainers.
  std::optional<Checkpoint> go_back(const FileSummer& summer = {});
  /// Writes the trainers' state as a new checkpoint. The checkpoint is not complete until the
  /// caller passes the returned manifest to `commit_checkpoint`. FSDP2 trainers write in the
  /// background; unless `is_urgent`, the manifest is then left to `commit_earlier_save`.
  std::optional<Manifest> prepare_checkpoint(long done, const Group<Trainer>& trainers,
                                             bool is_urgent);
  void commit_checkpoint(const Manifest& manifest);
  /// Commits the checkpoint that FSDP2 trainers began at an earlier step, once they have written
  /// it.
  void commit_earlier_save(const Group<Trainer>& trainers, bool waits);
  /// Returns greedy completions with the weights after step `done`. No FSDP2 rank can generate, so
  /// the engines then get those weights, and answer.
  std::vector<Episode> answer(const Group<Trainer>& trainers, long done,
                              const std::vector<Prompt>& prompts);
  /// Has FSDP2 trainers write final/, if the run has reached its last step.
  void export_final(const Group<Trainer>& trainers);
  [[nodiscard]] bool is_complete() const;
  /// Reports that the run did not stop in time after a stop request, and returns the exit status.
  /// It runs on the watchdog thread.
  [[nodiscard]] int give_up_stopping() const;
  /// Runs the evaluations that are due after step `done`, or all if `is_decisive`. Where the
  /// rollout actors can sample one while the trainers go on, it is returned instead, and has not
  /// begun.
  std::unique_ptr<Evaluation> evaluate(const Group<Trainer>& trainers, long done, bool is_decisive);
  /// Starts the evaluation that the last step has left, now that the engines have room.
  void start_held_evaluation();
  /// Waits for the held step's evaluation, writes its line, and commits its checkpoint.
  void release_held_step();
  /// Returns the number of sequence slots that all engines have now.
  [[nodiscard]] std::int64_t slots();
  /// Adds to the step's line how long the trainers and the engines stood idle.
  void record_idle_times();
  /// Completes training step number `done`: records its metrics, and runs an evaluation and saves a
  /// checkpoint if they are due. The metrics are written after all calls to the trainers, so a
  /// trainer's failure cannot leave an unfinished step in metrics.jsonl.
  void complete_step(const Group<Trainer>& trainers, long done);
  /// Lets the run go on with fewer trainers than `hired`, if its settings allow that. A search's
  /// trial has one reservation for all its roles, and so keeps its size.
  void allow_fewer_trainers(const Group<Trainer>& hired, RunAssets own_assets);
  /// Ends the run. A checkpoint of the current step must already be committed.
  void finish();

  const Session& session;
  const ResolvedConfig settings;
  const Config& config = settings.config;
  const bool is_supervised = config.trainer.loss == Loss::supervised;
  const bool is_sharded = config.trainer.backend == TrainerKind::fsdp2;
  PromptSets data;
  PromptLoader loader;
  /// The run's output folder. The callback that handles cluster events shares ownership of it.
  std::shared_ptr<RunFolder> folder = std::make_shared<RunFolder>(
      config.output_dir, Claim{settings.values.at("command"), config.model.date});
  Usage usage{folder->path()};
  CheckpointManager checkpoint_manager{*folder, settings, data};
  Trackers trackers{config, folder->path(), settings.values};
  Replay replay{folder->batches(), settings, checkpoint_manager.inputs()};
  BackgroundSave background_save;
  std::optional<Trial> trial = Trial::of_this_process();
  RunAssets assets{.model = checkpoint_manager.base().info,
                   .base = checkpoint_manager.base().weights,
                   .orders = channel<detail::Order>({"engines' orders", kMaxOrders}),
                   .demands = channel<detail::Demand>({"servers' demands", kMaxOrders}),
                   .name_prefix = trial ? trial->name_prefix() : ""};
  const std::filesystem::path log_of_verifier =
      verifier_log(config.task, config.output_dir, assets.name_prefix);
  Publisher publisher{{config.weight_broadcast.type, config.roles.trainer.gpus > 0,
                       config.max_staleness, config.sends_adapters()},
                      assets,
                      folder->path() / "weights"};
  Progress progress{config.max_steps, is_supervised};
  RolePlacement places{RoleDemands::of(config), assets.name_prefix, trial.has_value()};
  Examples examples = Examples::of(config, assets.model);
  TrainerGroup trainer_group{config.roles.trainer, session, places};
  Evaluator evaluator{{config, session, *folder, data, log_of_verifier},
                      assets.model.max_length(config.seq_len),
                      examples};
  std::optional<HeldStep> held;
  /// The weights that an evaluation has published, which the next `Run::publish` returns.
  std::optional<Weights> evaluated_weights;
  PythonProcess advantage_process;
  std::map<std::size_t, std::size_t> faults_in_a_row;
  Surplus surplus;
  /// The client through which FSDP2 trainers' weights are evaluated.
  std::unique_ptr<Engine> engines;
  std::optional<Group<void>> rollouts;
  StepRecord record;
  IdleMeter idle_meter;
  IdleTimes idle;  ///< The sums over the steps that this process has sampled.
  /// The duration of the sampled steps, and the mean busy time of an engine's slot, in seconds.
  struct {
    double all = 0;
    double busy = 0;
  } slot_use;
  /// The current step and the last checkpointed step. They are atomic because the watchdog thread
  /// for stop requests reads them.
  std::atomic<long> step = checkpoint_manager.last_step().value_or(0);
  std::atomic<long> saved_step = step.load();
  long furthest_step = step;
  long lineage = 0;
  int rollbacks_in_vain = 0;
  bool is_culled = false;  ///< Whether a hyperparameter search has stopped this run early.
  bool grows = false;      ///< Whether the last checkpoint was made for more trainers to load.
  bool finished = false;
  /// The watchdog that ends the run if it takes too long to obey a stop request. It is created the
  /// first time that the trainers' state is restored.
  std::optional<StopDeadline> stop_deadline;
};

}  // namespace rlrun::rl
