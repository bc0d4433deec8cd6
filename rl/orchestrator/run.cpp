#include <rlrun/cluster.hpp>
#include <rlrun/rl/run.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/environments/trial.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/orchestrator/collector.hpp"
#include "rl/orchestrator/outside_services.hpp"
#include "rl/orchestrator/run_state.hpp"
#include "rl/planning/run_plan.hpp"
#include "rl/tracking/provenance.hpp"

namespace rlrun::rl {
namespace {

/// The maximum number of rollbacks to a checkpoint without progress to a new step. It prevents an
/// endless loop. The actors' restart limits are not enough: they count only the last hour, and a
/// rollback after a lost object or a timed-out call need not involve a restart.
constexpr int kMaxRollbacksInVain = 10;

ResolvedConfig planned(ResolvedConfig settings) {
  std::ranges::for_each(plan_run(settings.config), Progress::say);
  return settings;
}

}  // namespace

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
  try_functions(run.config, run.data);
  run.usage.add_gpus(
      start_outside_services(run.config, run.assets, run.places, run.folder->path()));
}

Run::~Run() = default;

const Config& Run::config() const { return state_->config; }

RunAssets Run::assets(const std::string& role) const {
  return assets_of_role(config(), state_->assets, role);
}

long Run::step() const { return state_->step; }

bool Run::finished() const { return state_->finished; }

std::pair<int, Options> Run::terms_of(const std::string& role, bool is_built_in) const {
  const RoleConfig& terms = role_named(config().roles, role);
  state_->usage.add_gpus(static_cast<double>(terms.replicas) * terms.gpus);
  Options options = state_->places.options_for(role);
  if (terms.is_concurrency_implied && !is_built_in) options.concurrency = 1;
  return {terms.replicas, options};
}

void Run::evaluate_with(std::function<Ref<std::vector<double>>(const Samples&)> score) {
  state_->evaluator.set_judge([score = std::move(score)](const Samples& samples) {
    return Work{put(samples), score(samples)};
  });
}

void Run::evaluate_with(std::function<Ref<Scores>(const Samples&)> assess) {
  state_->evaluator.set_judge([assess = std::move(assess)](const Samples& samples) {
    return Work{.samples = put(samples), .scores = assess(samples)};
  });
}

void Run::evaluate_with(EvaluationRecipe recipe) {
  state_->evaluator.set_recipe(
      [this, recipe = std::move(recipe)](const Prompt& prompt, const Weights& weights) {
        return state_->idle_meter.watch(recipe(prompt, weights));
      });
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
  std::optional<Weights> known = std::exchange(state_->evaluated_weights, {});
  Weights weights =
      known ? *known : state_->publisher.publish(trainers, state_->step, state_->lineage);
  if (state_->is_sharded ? config().weight_broadcast.type == Carrier::nccl
                         : config().roles.trainer.gpus > 0) {
    state_->record.metrics["gpu_deliveries"] = static_cast<double>(weights.delivered.size());
  }
  if (weights.delta) state_->record.metrics["delta_share"] = weights.delta->share;
  state_->record.end_phase("publish");
  return weights;
}

Sampling Run::sample(long step, Recipe recipe) {
  State& run = *state_;
  return Sampling(std::make_unique<Collector>(
      Collector::Context{run.config, run.session, *run.folder, run.loader, run.record, run.lineage,
                         run.log_of_verifier, run.advantage_process, run.faults_in_a_row,
                         run.replay, run.surplus, run.step,
                         [&run] { run.start_held_evaluation(); }},
      step, [&run, recipe = std::move(recipe)](const Prompt& prompt) {
        return run.idle_meter.watch(recipe(prompt));
      }));
}

Batch Run::examples() {
  State& run = *state_;
  run.start_held_evaluation();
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
    run.release_held_step();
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
