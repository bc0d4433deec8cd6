#include <rlrun/cluster.hpp>
#include <rlrun/rl/reward.hpp>
#include <rlrun/rl/run.hpp>

#include <fmt/format.h>

#include "rl/collector.hpp"
#include "rl/engines/engine.hpp"
#include "rl/evaluation.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/history.hpp"
#include "rl/places.hpp"
#include "rl/progress.hpp"
#include "rl/publisher.hpp"
#include "rl/search/trial.hpp"
#include "rl/tasks/examples.hpp"
#include "rl/tasks/prompts.hpp"
#include "rl/tasks/rewards.hpp"
#include "rl/tracking/provenance.hpp"
#include "rl/tracking/usage.hpp"

namespace rlrun::rl {
namespace {

/// Without a step between them. Deaths have their supervisor's budget, but lost objects have none.
constexpr int kMaxLossesInARow = 10;
constexpr std::size_t kMaxOrders = 65536;

Dataset or_built_in(Dataset data, const Config& config) {
  if (!data.training.empty()) return data;
  if (!data.held_out.empty()) throw Error("the dataset has no prompt to train on");
  return load_prompts(config);
}

}  // namespace

class Run::State {
 public:
  State(const Session& given, ResolvedConfig resolved, Dataset dataset)
      : session(given),
        settings(std::move(resolved)),
        data(or_built_in(std::move(dataset), config)),
        feed(std::move(data.training), config.seed) {}

  /// Gives the trainers new inboxes, so that nothing of an earlier attempt reaches them.
  void load(const Group<Trainer>& trainers, const TrainerState& state) {
    for (const auto& inbox : std::exchange(post, {})) {
      try {
        inbox.close();
        while (inbox.receive()) continue;
      } catch (const ObjectLost&) {
        continue;  // It went with this node's daemon.
      }
    }
    const std::size_t ranks = trainers.size();
    while (ranks > 1 && post.size() < ranks) {
      // A rank is at most one exchange ahead of another.
      post.push_back(channel<std::pair<int, Ref<Buffer>>>({"the other trainers", 2 * ranks}));
    }
    get(trainers.call_all<&Trainer::load>(state, post));
  }

  Batch examples_of(const std::vector<Prompt>& prompts) {
    if (!tokenizer) tokenizer.emplace(config.model_files);
    Batch batch{step};
    for (const Prompt& prompt : prompts)
      batch.groups.push_back(as_example(prompt, config, *tokenizer));
    return batch;
  }

  void evaluate_held_out(const Group<Trainer>& trainers) {
    if (config.trainer.loss != Loss::supervised) {
      record.metrics["eval_accuracy"] = evaluate(data.held_out, trainers, judge, *folder);
      return;
    }
    if (held_out_examples.groups.empty()) held_out_examples = examples_of(data.held_out);
    record.metrics["eval_loss"] = get(trainers.call_all<&Trainer::loss>(held_out_examples)).front();
  }

  /// All that can fail with a trainer comes before the line in metrics.jsonl.
  void complete_step(const Group<Trainer>& trainers, long done) {
    const bool last = done == config.max_steps;
    const bool is_judged = trial && (last || trial->has_rung_at(done));
    if ((last || is_judged || done % config.eval_interval == 0) && !data.held_out.empty()) {
      evaluate_held_out(trainers);
      record.end_phase("eval");
    }
    is_culled = is_judged && !trial->goes_on(done, last, record.metrics);
    const bool stopping = is_culled || session.stop_requested();
    std::optional<Manifest> manifest;
    if (last || stopping || done % config.ckpt.interval == 0) {
      manifest = history.prepare(done, trainers);
      record.end_phase("checkpoint");
    }
    step = done;
    folder->add_metrics(step, record.metrics);
    session.log(Progress::line_for(step, record.metrics));
    progress.show(step, std::exchange(record, {}).metrics);
    usage.note(manifest.has_value());
    if (manifest) history.commit(*manifest);
    if (last || stopping) finish();
  }

  /// The present step has its checkpoint.
  void finish() {
    if (step == config.max_steps) {
      history.write_final();
    } else if (is_culled) {
      folder->announce("stop", fmt::format("the search stopped this trial after step {}", step));
    } else {
      folder->announce("stop", fmt::format("stopped after step {} of {}, with a checkpoint; the "
                                           "same command resumes the run",
                                           step, config.max_steps));
    }
    finished = true;
  }

  const Session& session;
  ResolvedConfig settings;
  const Config& config = settings.config;
  Dataset data;  ///< The feed has its training prompts.
  Feed feed;
  /// The session's listener shares it.
  std::shared_ptr<RunFolder> folder = std::make_shared<RunFolder>(config.output_dir);
  Usage usage{folder->path()};
  History history{*folder, settings, feed};
  Publisher publisher{config, folder->path() / "weights"};
  Progress progress{config.max_steps, config.trainer.loss == Loss::supervised};
  detail::GangPost post;
  Judge judge;
  std::optional<Trial> trial = Trial::of_this_process();
  Places places{config, trial.has_value()};
  std::optional<Tokenizer> tokenizer;
  Batch held_out_examples;
  StepRecord record;
  long step = history.last_step().value_or(0);
  long lineage = 0;
  int losses_in_a_row = 0;
  bool is_culled = false;
  bool finished = false;
};

Run::Run(const Session& session, int argc, char** argv, Dataset data, Method method)
    : state_(std::make_unique<State>(
          session,
          read_config({argv + 1, argv + argc},
                      method == Method::supervised ? Kind::sft : Kind::train),
          std::move(data))) {
  State& run = *state_;
  if (run.trial) run.settings.config.name_prefix = run.trial->name_prefix();
  run.settings.config.orders = channel<detail::Order>({"engines' orders", kMaxOrders});
  const Roles& roles = run.config.roles;
  if (roles.trainer.gpus + roles.rollout.gpus + roles.reference.gpus + roles.reward.gpus > 0) {
    if (const auto library = cuda_library()) session.bring_library(*library);
  }
  write_provenance(run.folder->path(), run.settings.toml);
  session.log_to(run.folder->path() / "logs");
  if (!run.trial) session.show_run(run.folder->path());
  session.on_event([folder = run.folder](const Event& event) { folder->add_event(event); });
  if (run.step == run.config.max_steps) {
    run.finish();
    return;
  }
  prepare_reward(run.settings.config);
  const InferenceConfig& inference = run.config.inference;
  if (inference.backend == Backend::built_in) return;
  start_servers(run.config, run.folder->path() / "weights", run.places.of("inference"));
  run.usage.add_gpus(static_cast<double>(inference.dp) * inference.gpus);
}

Run::~Run() = default;

const Config& Run::config() const { return state_->config; }

long Run::step() const { return state_->step; }

bool Run::finished() const { return state_->finished; }

std::pair<int, Options> Run::terms_of(const std::string& role) const {
  const RoleConfig& terms = role_named(config().roles, role);
  state_->usage.add_gpus(static_cast<double>(terms.replicas) * terms.gpus);
  return {terms.replicas, state_->places.options_for(role)};
}

void Run::evaluate_with(std::function<Ref<std::vector<double>>(const Samples&)> score) {
  state_->judge = std::move(score);
}

void Run::until_finished(const Group<Trainer>& trainers,
                         const std::function<void(const Group<Trainer>&)>& train) {
  const auto count_loss = [&] {
    if (++state_->losses_in_a_row > kMaxLossesInARow) throw;
  };
  while (!finished()) {
    try {
      // Pinned, or a trainer killed between two calls would come back blank and train on unnoticed.
      const Group<Trainer> learners = trainers.pinned();
      restore(learners);
      while (!finished()) train(learners);
    } catch (const Restarted&) {
      continue;  // The optimizer died with the trainers.
    } catch (const ObjectLost&) {
      count_loss();
    } catch (const Unreachable&) {
      count_loss();
    }
  }
}

void Run::restore(const Group<Trainer>& trainers) {
  State& run = *state_;
  run.record = {};
  const std::optional<Checkpoint> checkpoint = run.history.go_back();
  const long step = checkpoint ? checkpoint->manifest.step : 0;
  if (run.lineage++ > 0) {
    run.folder->announce("rollback", fmt::format("going back from step {} to the checkpoint of "
                                                 "step {}",
                                                 run.step, step));
  }
  run.step = step;
  run.feed.restore(checkpoint ? checkpoint->manifest.data : DataPosition{});
  run.is_culled = run.trial && run.trial->was_stopped_at(step);
  // From this call on, a signal no longer ends the driver.
  const bool stopping = run.session.stop_requested() || run.is_culled;
  if (checkpoint && (stopping || step == run.config.max_steps)) return run.finish();

  run.load(trainers, checkpoint ? checkpoint->state : TrainerState{});
  run.record.end_phase("restore");
  if (!checkpoint) run.complete_step(trainers, 0);
}

Weights Run::publish(const Group<Trainer>& trainers) {
  Weights weights = state_->publisher.publish(trainers[0], state_->step, state_->lineage);
  if (config().roles.trainer.gpus > 0) {
    state_->record.metrics["gpu_deliveries"] = static_cast<double>(weights.delivered.size());
  }
  state_->record.end_phase("publish");
  return weights;
}

Sampling Run::sample(long step, Recipe recipe) {
  State& run = *state_;
  return Sampling(std::make_unique<Collector>(
      Collector::Context{run.config, run.session, *run.folder, run.feed, run.record, run.lineage},
      step, std::move(recipe)));
}

Batch Run::examples() {
  State& run = *state_;
  std::vector<Prompt> prompts;
  while (std::ssize(prompts) < run.config.sampling.batch_size) {
    prompts.push_back(run.feed.take(run.step, std::ssize(prompts)));
  }
  Batch batch = run.examples_of(prompts);
  run.record.metrics["truncated"] = static_cast<double>(std::ranges::count_if(
      batch.groups, [](const Experience& group) { return group.samples.episodes[0].truncated; }));
  run.record.end_phase("encode");
  return batch;
}

void Run::commit(const Group<Trainer>& trainers, const std::vector<Metrics>& results) {
  State& run = *state_;
  if (run.finished) throw Error("commit was called after the run had finished");
  if (run.record.abandoned) {
    if (run.history.last_step() != run.step) {
      run.history.commit(run.history.prepare(run.step, trainers));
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
  run.feed.settle(run.step);
  run.complete_step(trainers, run.step + 1);
  run.losses_in_a_row = 0;
}

}  // namespace rlrun::rl
