#include <rlrun/cluster.hpp>
#include <rlrun/rl/run.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/clock.hpp"
#include "rl/llama_files.hpp"
#include "rl/progress.hpp"
#include "rl/reverse_digits.hpp"
#include "rl/run_folder.hpp"
#include "rl/seeds.hpp"

namespace rlrun::rl {
namespace {

constexpr long kStepsPerRecoveryPoint = 10;

using Rewards = std::vector<std::vector<double>>;

/// Over the whole batch, so that no reward says anything about its episode.
void shuffle(Rewards& groups, std::uint64_t seed) {
  std::vector<double> all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  std::ranges::shuffle(all, std::mt19937_64(seed));
  auto next = all.begin();
  for (auto& group : groups) std::ranges::generate(group, [&] { return *next++; });
}

double mean_reward(const Batch& batch) {
  double sum = 0;
  std::size_t count = 0;
  for (const Experience& group : batch.groups) {
    sum = std::accumulate(group.rewards.begin(), group.rewards.end(), sum);
    count += group.rewards.size();
  }
  return sum / static_cast<double>(count);
}

}  // namespace

class Run::State {
 public:
  explicit State(const ResolvedConfig& settings)
      : config(settings.config),
        folder(std::make_shared<RunFolder>(settings, nodes())),
        task(config),
        progress(config.max_steps) {}

  /// Notes the time since the previous phase ended.
  void end_phase(const std::string& name) {
    const TimePoint now = steady_now();
    metrics["time_" + name] = in_seconds(now - std::exchange(phase_start, now));
  }

  void evaluate(const Actor<Trainer>& trainer) {
    const std::vector<Prompt> prompts = task.held_out();
    const std::vector<Episode> answers = trainer.call<&Trainer::complete>(prompts).get();
    metrics["eval_accuracy"] = std::inner_product(prompts.begin(), prompts.end(), answers.begin(),
                                                  0.0, std::plus{}, ExactMatch::score) /
                               static_cast<double>(prompts.size());
    end_phase("eval");
  }

  /// All that can fail with a trainer comes before the line in metrics.jsonl.
  void record(const Actor<Trainer>& trainer, long done) {
    const bool last = done == config.max_steps;
    if (last || done % config.eval_interval == 0) evaluate(trainer);
    if (last) {
      write_llama(folder->path() / "final", config.model,
                  trainer.call<&Trainer::weights>().get().at(0).get().bytes());
    }
    std::optional<Buffer> saved;
    if (!last && done % kStepsPerRecoveryPoint == 0) {
      saved = trainer.call<&Trainer::save>().get().get();
    }

    step = done;
    folder->add_metrics(step, metrics);
    progress.show(step, std::exchange(metrics, {}));
    if (saved) recovery = {step, *saved, folder->metrics_length()};
    if (last) {
      Progress::say(fmt::format("The model is in {}", (config.output_dir / "final").string()));
    }
    phase_start = steady_now();
  }

  /// Holding a buffer keeps a copy of it on the driver's node, whatever becomes of the trainer's.
  struct RecoveryPoint {
    long step = 0;
    Buffer trainer;
    std::size_t metrics_length = 0;
  };

  Config config;
  std::shared_ptr<RunFolder> folder;  ///< The session's listener shares it.
  ReverseDigits task;
  Progress progress;

  long step = 0;
  long lineage = 0;
  Weights base;
  Buffer base_copy;
  std::optional<RecoveryPoint> recovery;
  Metrics metrics;  ///< Of the step under way.
  TimePoint phase_start;
};

Run::Run(const Session& session, int argc, char** argv)
    : state_(std::make_unique<State>(read_config({argv + 1, argv + argc}))) {
  session.log_to(state_->folder->path() / "logs");
  session.on_event([folder = state_->folder](const Event& event) { folder->add_event(event); });
}

Run::~Run() = default;

const Config& Run::config() const { return state_->config; }
long Run::step() const { return state_->step; }
bool Run::finished() const { return state_->step == state_->config.max_steps; }
const Weights& Run::base() const { return state_->base; }

void Run::until_finished(const Group<Trainer>& trainers,
                         const std::function<void(const Group<Trainer>&)>& one_step) {
  while (!finished()) {
    try {
      // Pinned, or a trainer killed between two calls would come back blank and train on unnoticed.
      const Group<Trainer> learners = trainers.pinned();
      restore(learners);
      while (!finished()) one_step(learners);
    } catch (const Restarted&) {
      continue;  // The optimizer died with the trainer.
    } catch (const ObjectLost&) {
      continue;  // So did the weights, with their node.
    }
  }
}

void Run::restore(const Group<Trainer>& trainers) {
  State& run = *state_;
  run.metrics.clear();
  run.phase_start = steady_now();
  if (!run.recovery) {
    Progress::say(
        fmt::format("Making the base model ({} supervised steps)", run.config.warm_up.steps));
    run.metrics["warm_up_loss"] = get(trainers.call_all<&Trainer::warm_up>()).front();
    run.base = {0, run.lineage++, trainers[0].call<&Trainer::weights>().get()};
    run.base_copy = run.base.buckets.at(0).get();
    run.end_phase("warm_up");
    return run.record(trainers[0], 0);
  }
  get(trainers.call_all<&Trainer::load>(run.recovery->trainer));
  run.folder->add_event(
      {"rollback", "", "", fmt::format("from step {} to step {}", run.step, run.recovery->step)});
  run.folder->cut_metrics(run.recovery->metrics_length);
  run.step = run.recovery->step;
  ++run.lineage;
}

Weights Run::publish(const Group<Trainer>& trainers) {
  Weights weights{state_->step, state_->lineage, trainers[0].call<&Trainer::weights>().get()};
  state_->end_phase("publish");
  return weights;
}

Batch Run::sample(const std::function<Attempt(const Prompt&)>& recipe) {
  State& run = *state_;
  std::vector<Attempt> attempts;
  std::ranges::transform(run.task.prompts(run.step), std::back_inserter(attempts), recipe);
  Rewards rewards;
  rewards.reserve(attempts.size());
  for (const Attempt& attempt : attempts) rewards.push_back(attempt.rewards.get());
  if (run.config.sampling.shuffle_rewards) {
    shuffle(rewards, seed_for(run.config.seed, Purpose::shuffled_rewards, run.step));
  }

  Batch batch{run.step};
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    if (!std::ranges::all_of(rewards[i], [](double reward) { return std::isfinite(reward); })) {
      continue;
    }
    batch.groups.push_back(
        grpo(attempts[i].samples.get(), rewards[i], attempts[i].reference.get()));
  }
  run.metrics["reward_mean"] = mean_reward(batch);
  run.metrics["dropped_prompts"] = static_cast<double>(attempts.size() - batch.groups.size());
  run.end_phase("sample");
  return batch;
}

void Run::commit(const Group<Trainer>& trainers, const std::vector<Metrics>& results) {
  for (const Metrics& result : results) {
    for (const auto& [name, value] : result) {
      state_->metrics[name] += value / static_cast<double>(results.size());
    }
  }
  state_->end_phase("train");
  state_->record(trainers[0], state_->step + 1);
}

}  // namespace rlrun::rl
