#include <rlrun/cluster.hpp>
#include <rlrun/rl/reward.hpp>
#include <rlrun/rl/run.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/checkpoint/checkpoint_manager.hpp"
#include "rl/common/progress.hpp"
#include "rl/common/waiting.hpp"
#include "rl/config/role_placement.hpp"
#include "rl/data/examples.hpp"
#include "rl/data/prompts.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/inference/servers.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/orchestrator/background_save.hpp"
#include "rl/orchestrator/collector.hpp"
#include "rl/orchestrator/evaluator.hpp"
#include "rl/orchestrator/greedy_answers.hpp"
#include "rl/orchestrator/trainer_group.hpp"
#include "rl/planning/run_plan.hpp"
#include "rl/rewards/verifier.hpp"
#include "rl/search/trial.hpp"
#include "rl/tracking/provenance.hpp"
#include "rl/tracking/usage.hpp"
#include "rl/weight_sync/publisher.hpp"

namespace rlrun::rl {
namespace {

/// The maximum number of rollbacks to a checkpoint without progress to a new step. It prevents an
/// endless loop. The actors' restart limits are not enough: they count only the last hour, and a
/// rollback after a lost object or a timed-out call need not involve a restart.
constexpr int kMaxRollbacksInVain = 10;
constexpr std::size_t kMaxOrders = 65536;

/// Leaves the user's loop at a checkpoint, so that more trainers can go on from it.
struct Growth : Restarted {
  using Restarted::Restarted;
};

PromptSets prompts_for(Dataset data, const DataSettings& settings) {
  const bool is_given = !data.training.empty() || !data.held_out.empty();
  return is_given ? prompts_of(std::move(data), settings) : load_prompts(settings);
}

/// Returns the reward model. Its weights are left in their folder if transformers is to run it.
LoadedModel load_reward_model(const std::string& name, bool is_hosted) {
  const auto source = pretrained_source(name, Head::critic);
  ModelInfo info = source->describe(std::nullopt);
  if (!is_hosted && !why_not_llama(info, Head::critic)) return source->load(info, torch_backends());
  info.folder = source->weights_folder().value_or("");
  return {std::move(info)};
}

ResolvedConfig planned(ResolvedConfig settings) {
  std::ranges::for_each(plan_run(settings.config), Progress::say);
  return settings;
}

}  // namespace

class Run::State {
 public:
  State(const Session& given, ResolvedConfig resolved, Dataset dataset)
      : session(given),
        settings(std::move(resolved)),
        data(prompts_for(std::move(dataset), DataSettings::of(config))) {}

  /// Rolls the data position and metrics.jsonl back to the last intact checkpoint, and returns that
  /// checkpoint. `summer` verifies the shards of FSDP2 trainers.
  std::optional<Checkpoint> go_back(const FileSummer& summer = {}) {
    record = {};
    background_save.abandon();
    std::optional<Checkpoint> checkpoint = checkpoint_manager.go_back(summer);
    const long earlier = checkpoint ? checkpoint->manifest.step : 0;
    const bool is_planned = std::exchange(grows, false) && earlier == step;
    if (lineage++ > 0 && !is_planned) {
      folder->announce("rollback",
                       fmt::format("going back from step {} to the checkpoint of step {}",
                                   step.load(), earlier));
    }
    step = saved_step = earlier;
    loader.restore(checkpoint ? checkpoint->manifest.data : DataPosition{});
    is_culled = trial && trial->was_stopped_at(earlier);
    return checkpoint;
  }

  /// Writes the trainers' state as a new checkpoint. The checkpoint is not complete until the
  /// caller passes the returned manifest to `commit_checkpoint`. FSDP2 trainers write in the
  /// background; unless `is_urgent`, the manifest is then left to `commit_earlier_save`.
  std::optional<Manifest> prepare_checkpoint(long done, const Group<Trainer>& trainers,
                                             bool is_urgent) {
    if (is_sharded) {
      stop_deadline->set_writing(is_urgent);
      background_save.start(checkpoint_manager.prepare(done, loader.position(), {}),
                            checkpoint_manager.shards_of(done), trainers);
      return is_urgent ? background_save.finish(trainers, true) : std::nullopt;
    }
    const std::vector<TrainerState> parts = get(trainers.call_all<&Trainer::save>());
    stop_deadline->set_writing(true);
    return checkpoint_manager.prepare(done, loader.position(), parts);
  }

  void commit_checkpoint(const Manifest& manifest) {
    checkpoint_manager.commit(manifest);
    saved_step = manifest.step;
    stop_deadline->set_writing(false);
  }

  /// Commits the checkpoint that FSDP2 trainers began at an earlier step, once they have written
  /// it.
  void commit_earlier_save(const Group<Trainer>& trainers, bool waits) {
    stop_deadline->set_writing(waits);
    if (const auto manifest = background_save.finish(trainers, waits)) commit_checkpoint(*manifest);
    stop_deadline->set_writing(false);
  }

  /// Returns greedy completions with the weights after step `done`. No FSDP2 rank can generate, so
  /// the engines then get those weights, and answer.
  std::vector<Episode> answer(const Group<Trainer>& trainers, long done,
                              const std::vector<Prompt>& prompts) {
    if (!is_sharded) return answers_of_trainers(trainers, prompts);
    if (!engines) engines = greedy_engine(config, assets);
    return engines->answer_all(prompts, publisher.publish(trainers, done, lineage), 0);
  }

  /// Has FSDP2 trainers write final/, if the run has reached its last step.
  void export_final(const Group<Trainer>& trainers) {
    if (step != config.max_steps || !checkpoint_manager.awaits_final()) return;
    stop_deadline->set_writing(true);
    export_model(trainers, assets.model, checkpoint_manager.final_folder(), /*is_final=*/true);
  }

  [[nodiscard]] bool is_complete() const {
    return step == config.max_steps && !checkpoint_manager.awaits_final();
  }

  /// Reports that the run did not stop in time after a stop request, and returns the exit status.
  /// It runs on the watchdog thread.
  [[nodiscard]] int give_up_stopping() const {
    folder->announce("stop", fmt::format("stopped in step {}, which does not end in time; the same "
                                         "command resumes the run from step {}",
                                         step + 1, saved_step.load()));
    return step == saved_step ? 0 : 1;
  }

  /// Completes training step number `done`: records its metrics, and runs an evaluation and saves a
  /// checkpoint if they are due. The metrics are written after all calls to the trainers, so a
  /// trainer's failure cannot leave an unfinished step in metrics.jsonl.
  void complete_step(const Group<Trainer>& trainers, long done) {
    const bool last = done == config.max_steps;
    const bool is_judged = trial && (last || trial->has_rung_at(done));
    if ((last || is_judged || done % config.eval_interval == 0) && !data.held_out.empty()) {
      const auto greedy = [&](const auto& prompts) { return answer(trainers, done, prompts); };
      record.metrics.merge(evaluator.evaluate(trainers, greedy, !last && !is_judged));
      record.end_phase("eval");
    }
    is_culled = is_judged && !trial->goes_on(done, last, record.metrics);
    const bool stopping = is_culled || (!last && session.stop_requested());
    const bool is_due = last || stopping || done % config.ckpt.interval == 0;
    commit_earlier_save(trainers, is_due);
    std::optional<Manifest> manifest;
    if (is_due) {
      const bool is_urgent = last || stopping || done == 0;
      grows = !is_urgent && trainer_group.decide_to_grow();
      manifest = prepare_checkpoint(done, trainers, is_urgent || grows);
      record.end_phase("checkpoint");
    }
    step = done;
    folder->add_metrics(step, record.metrics);
    session.log(Progress::line_for(step, record.metrics));
    progress.show(step, std::exchange(record, {}).metrics);
    usage.note(is_due);
    if (manifest) commit_checkpoint(*manifest);
    stop_deadline->note_lap();
    if (done > furthest_step) rollbacks_in_vain = 0;
    furthest_step = std::max(furthest_step, done);
    export_final(trainers);
    if (last || stopping) finish();
    if (grows) throw Growth("the trainers are replaced with more");
  }

  /// Lets the run go on with fewer trainers than `hired`, if its settings allow that. A search's
  /// trial has one reservation for all its roles, and so keeps its size.
  void allow_fewer_trainers(const Group<Trainer>& hired, RunAssets own_assets) {
    const RoleConfig& role = config.roles.trainer;
    if (config.min_trainers == 0 || trial || role.cpus + role.gpus == 0) return;
    trainer_group.make_elastic(
        {config, std::move(own_assets), places.options_for("trainer"), hired},
        [this, gpus = role.gpus](std::size_t was, std::size_t is) {
          usage.add_gpus((static_cast<double>(is) - static_cast<double>(was)) * gpus);
          folder->announce("resize", fmt::format("going on with {} trainers, not {}", is, was));
        });
  }

  /// Ends the run. A checkpoint of the current step must already be committed.
  void finish() {
    stop_deadline.reset();
    if (is_complete()) {
      checkpoint_manager.write_final();
    } else if (is_culled) {
      folder->announce("stop",
                       fmt::format("the search stopped this trial after step {}", step.load()));
    } else {
      folder->announce("stop", fmt::format("stopped after step {} of {}, with a checkpoint; the "
                                           "same command resumes the run",
                                           step.load(), config.max_steps));
    }
    finished = true;
  }

  const Session& session;
  const ResolvedConfig settings;
  const Config& config = settings.config;
  const bool is_supervised = config.trainer.loss == Loss::supervised;
  const bool is_sharded = config.trainer.backend == TrainerKind::fsdp2;
  PromptSets data;
  PromptLoader loader{data.training, config.seed};
  /// The run's output folder. The callback that handles cluster events shares ownership of it.
  std::shared_ptr<RunFolder> folder = std::make_shared<RunFolder>(
      config.output_dir, Claim{settings.values.at("command"), config.model.date});
  Usage usage{folder->path()};
  CheckpointManager checkpoint_manager{*folder, settings, data};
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
  Evaluator evaluator{{is_supervised, config.roles.reward.deadline,
                       assets.model.max_length(config.seq_len), log_of_verifier},
                      session,
                      *folder,
                      data,
                      examples};
  /// The client through which FSDP2 trainers' weights are evaluated.
  std::unique_ptr<Engine> engines;
  StepRecord record;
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

Run::Run(const Session& session, int argc, char** argv, Dataset data, Method method)
    : state_(std::make_unique<State>(
          session,
          planned(read_config({argv + 1, argv + argc},
                              method == Method::supervised ? Kind::sft : Kind::train)),
          std::move(data))) {
  State& run = *state_;
  const Roles& roles = run.config.roles;
  if (!run.is_sharded &&
      roles.trainer.gpus + roles.rollout.gpus + roles.reference.gpus + roles.reward.gpus > 0) {
    if (const auto library = cuda_library()) session.bring_library(*library);
  }
  write_provenance(run.folder->path(), run.settings.toml, libtorch_version());
  session.log_to(run.folder->path() / "logs");
  if (!run.trial) session.show_run(run.folder->path());
  session.on_event([folder = run.folder](const Event& event) { folder->add_event(event); });
  if (run.is_complete()) {
    run.finish();
    return;
  }
  if (!run.is_sharded) session.bring_library(torch_library_path());
  for (const std::string& note : run.data.notes) run.folder->announce("data", note);
  if (const auto steps = run.config.trainer.lr_warmup_steps; steps >= run.config.max_steps) {
    report(fmt::format(
        "the learning rate rises from 0 for {} steps, so it never reaches trainer.optim.lr; "
        "lower trainer.scheduler.warmup_steps",
        steps));
  }
  if (method == Method::supervised && run.step == 0) {
    run.examples.require_something_to_learn(run.data.training, run.config.seed,
                                            run.config.max_steps * run.config.sampling.batch_size);
  }
  const TaskConfig& task = run.config.task;
  if (!task.reward_model.empty()) {
    run.assets.reward_model = load_reward_model(task.reward_model, run.is_sharded);
  }
  if (!task.command.empty()) {
    start_verifier(task.command, roles.reward.max_restarts, run.assets.name_prefix);
  }
  const InferenceConfig& inference = run.config.inference;
  if (inference.backend == Backend::built_in) return;
  start_servers(run.config, assets("rollout"), run.folder->path() / "weights",
                run.places.of("inference"));
  run.usage.add_gpus(static_cast<double>(inference.dp) * inference.gpus);
}

Run::~Run() = default;

const Config& Run::config() const { return state_->config; }

RunAssets Run::assets(const std::string& role) const {
  std::ignore = role_named(config().roles, role);  // Throws if `role` is unknown.
  const RunAssets& all = state_->assets;
  RunAssets own{.model = all.model, .name_prefix = all.name_prefix};
  if (role == "trainer" || role == "reference") own.base = all.base;
  if (role == "rollout") std::tie(own.orders, own.demands) = std::tie(all.orders, all.demands);
  if (role == "reward") {
    own.model.files.clear();
    own.reward_model = all.reward_model;
  }
  return own;
}

long Run::step() const { return state_->step; }

bool Run::finished() const { return state_->finished; }

std::pair<int, Options> Run::terms_of(const std::string& role) const {
  const RoleConfig& terms = role_named(config().roles, role);
  state_->usage.add_gpus(static_cast<double>(terms.replicas) * terms.gpus);
  return {terms.replicas, state_->places.options_for(role)};
}

void Run::evaluate_with(std::function<Ref<std::vector<double>>(const Samples&)> score) {
  state_->evaluator.set_judge(std::move(score));
}

void Run::until_finished(const Group<Trainer>& trainers,
                         const std::function<void(const Group<Trainer>&)>& train) {
  State& run = *state_;
  const auto count_rollback = [&](const Error& cause) {
    if (++run.rollbacks_in_vain <= kMaxRollbacksInVain) return;
    throw Error(
        fmt::format("the run has gone back {} times without getting past step {}; the last "
                    "cause: {}",
                    kMaxRollbacksInVain, run.furthest_step, cause.what()));
  };
  run.allow_fewer_trainers(trainers, assets("trainer"));
  while (!finished()) {
    try {
      // A run that is asked to stop must leave a checkpoint. If one exists, a stop request ends the
      // wait for the trainers to start. If none exists, the wait continues.
      const bool has_checkpoint = run.checkpoint_manager.last_step().has_value();
      const auto ranks = run.trainer_group.await_start(trainers, has_checkpoint);
      if (!ranks) {
        run.go_back();
        return run.finish();
      }
      restore(*ranks);
      while (!finished()) train(*ranks);
    } catch (const Growth&) {
      continue;
    } catch (const Restarted& error) {
      count_rollback(error);  // A restarted trainer has lost its weights and optimizer state.
    } catch (const Overdue& error) {
      count_rollback(error);
    } catch (const ObjectLost& error) {
      count_rollback(error);
    } catch (const Unreachable& error) {
      count_rollback(error);
    }
  }
}

void Run::restore(const Group<Trainer>& trainers) {
  State& run = *state_;
  const std::optional<Checkpoint> checkpoint = run.go_back(std::bind_front(checksums_by, trainers));
  // Call `stop_requested` unconditionally, for its side effect. Until its first call a stop signal
  // kills the driver; afterwards the signal only requests a clean stop.
  const bool stopping = run.session.stop_requested() || run.is_culled;
  if (checkpoint && (stopping || run.is_complete())) return run.finish();
  if (!run.stop_deadline) run.stop_deadline.emplace([&run] { return run.give_up_stopping(); });
  run.stop_deadline->set_writing(false);

  run.trainer_group.load(trainers, checkpoint ? checkpoint->state : TrainerState{});
  run.record.end_phase("restore");
  if (!checkpoint) return run.complete_step(trainers, 0);
  run.export_final(trainers);
  if (run.is_complete()) run.finish();
}

Weights Run::publish(const Group<Trainer>& trainers) {
  Weights weights = state_->publisher.publish(trainers, state_->step, state_->lineage);
  if (state_->is_sharded ? config().weight_broadcast.type == Carrier::nccl
                         : config().roles.trainer.gpus > 0) {
    state_->record.metrics["gpu_deliveries"] = static_cast<double>(weights.delivered.size());
  }
  state_->record.end_phase("publish");
  return weights;
}

Sampling Run::sample(long step, Recipe recipe) {
  State& run = *state_;
  return Sampling(std::make_unique<Collector>(
      Collector::Context{run.config, run.session, *run.folder, run.loader, run.record, run.lineage,
                         run.log_of_verifier},
      step, std::move(recipe)));
}

Batch Run::examples() {
  State& run = *state_;
  std::vector<Prompt> prompts;
  while (std::ssize(prompts) < run.config.sampling.batch_size) {
    prompts.push_back(run.loader.take(run.step, std::ssize(prompts)));
  }
  Batch batch = run.examples.batch_of(prompts, run.record.metrics, "");
  batch.step = run.step;
  run.record.end_phase("encode");
  return batch;
}

void Run::commit(const Group<Trainer>& trainers, const std::vector<Metrics>& results) {
  State& run = *state_;
  if (run.finished) throw Error("commit was called after the run had finished");
  if (!run.stop_deadline) throw Error("commit was called before restore");
  if (run.record.abandoned) {
    run.commit_earlier_save(trainers, /*waits=*/true);
    if (run.checkpoint_manager.last_step() != run.step) {
      if (const auto manifest = run.prepare_checkpoint(run.step, trainers, /*is_urgent=*/true))
        run.commit_checkpoint(*manifest);
    }
    return run.finish();
  }
  std::map<std::string, int> counts;
  for (const Metrics& result : results) {
    for (const auto& [name, value] : result) {
      double& mean = run.record.metrics[name];
      mean += (value - mean) / ++counts[name];
    }
  }
  if (counts.contains("skipped_updates") && run.record.metrics["skipped_updates"] > 0) {
    run.folder->announce("skip", fmt::format("step {} skips an update, whose loss or gradient is "
                                             "not finite",
                                             run.step + 1));
  }
  run.record.end_phase("train");
  run.loader.settle(run.step);
  run.complete_step(trainers, run.step + 1);
}

}  // namespace rlrun::rl
