// A training step: bench_step MODE CONFIG.toml... [--set KEY=VALUE]...
//
//     step       as actors, and the same computation in this process
//     overlap    with roles that sleep, to show what max_staleness hides
//     tools      one batch on one rollout actor, whose episodes each wait a second for a tool
//     publish    new weights, until every engine has them; beside a copy on the trainer's device
#include <rlrun/rl.hpp>

#include <ATen/ops/ones.h>

#include <deque>
#include <future>
#include <thread>

#include "measure.hpp"
#include "processes.hpp"

namespace bench {
namespace {

namespace rl = rlrun::rl;
using Trainers = rlrun::Group<rl::Trainer>;

constexpr std::chrono::milliseconds kSlowSampling{400};
constexpr std::chrono::milliseconds kSlowTraining{600};

using Player = rl::Rollout<>;
RLRUN_ACTOR(Player, generate);
using Judge = rl::Scorer<rl::ExactMatch>;
RLRUN_ACTOR(Judge, score);

struct SlowWorld {
  static void play(const rl::Prompt& prompt, rl::Dialogue& dialogue) {
    rl::SingleTurn::play(prompt, dialogue);
    std::this_thread::sleep_for(kSlowSampling);
  }
};
using SlowPlayer = rl::Rollout<SlowWorld>;
RLRUN_ACTOR(SlowPlayer, generate);

/// An agent whose tool takes `tool_time`.
struct ToolUser {
  static rlrun::Async<> play(const rl::Prompt& prompt, rl::AsyncDialogue& dialogue) {
    co_await rl::SingleTurn::play(prompt, dialogue);
    co_await rlrun::sleep(tool_time);
    co_await rl::SingleTurn::play(prompt, dialogue);
  }
  static inline std::chrono::seconds tool_time{};
};
struct Agents : rl::Rollout<ToolUser> {
  using Rollout::Rollout;
  static void set_tool_time(std::chrono::seconds time) { ToolUser::tool_time = time; }
  static long threads() { return status_of(getpid(), "Threads"); }
};
RLRUN_ACTOR(Agents, generate, set_tool_time, threads);

struct SlowLearner {
  void learn() const { std::this_thread::sleep_for(duration); }
  std::chrono::milliseconds duration = kSlowTraining;
};
RLRUN_ACTOR(SlowLearner, learn);

/// The median step of the loop of `rlrun train`. `also` runs as a part of training.
template <class Role>
double step_as_actors(rl::Run& run, const std::function<void()>& also) {
  const auto trainers = run.hire<rl::Trainer>("trainer");
  const auto players = run.hire<Role>("rollout");
  const auto judges = run.hire<Judge>("reward");
  const auto references = run.hire<rl::Reference>("reference");
  const auto sample = [&](long step, const rl::Weights& weights) {
    return run.sample(step, [&, weights](const rl::Prompt& prompt) {
      const auto samples = players.template call_any<&Role::generate>(prompt, weights);
      return rl::Work{samples, judges.call_any<&Judge::score>(samples),
                      references.call_any<&rl::Reference::logprobs>(samples)};
    });
  };
  std::vector<double> steps;
  run.until_finished(trainers, [&](const Trainers& learners) {
    std::deque<rl::Sampling> ahead;
    for (long next = run.step(); !run.finished(); ahead.pop_front()) {
      steps.push_back(seconds_of([&] {
        const rl::Weights weights = run.publish(learners);
        while (next <= run.step() + run.config().steps_ahead()) {
          ahead.push_back(sample(next++, weights));
        }
        const rl::Batch batch = ahead.front().collect();
        also();
        run.commit(learners, rlrun::get(learners.call_all<&rl::Trainer::step>(batch)));
      }));
    }
  });
  return percentile(steps, 0.5);
}

rl::Prompt digits(long index) {
  const std::string text = std::to_string(1000 + index * 7919 % 9000);
  return {text + "=", {text.rbegin(), text.rend()}, index, 0, 0, static_cast<std::uint64_t>(index)};
}

/// Samples a batch on one rollout actor with a tool that takes no time, and one that takes a
/// second.
void wait_for_tools(rl::Run& run) {
  const auto trainers = run.hire<rl::Trainer>("trainer").pinned();
  const auto agents = run.hire<Agents>("rollout");
  run.restore(trainers);
  const rl::Weights weights = run.publish(trainers);
  const long batch_size = run.config().sampling.batch_size;
  const long group_size = run.config().sampling.rollouts_per_example;
  const auto sample = [&](std::chrono::seconds tool_time) {
    agents[0].call<&Agents::set_tool_time>(tool_time).get();
    std::vector<rlrun::Ref<rl::Samples>> groups(batch_size / group_size);
    return seconds_of([&] {
      for (long index = 0; auto& group : groups) {
        group = agents.call_any<&Agents::generate>(digits(index++), weights);
      }
      rlrun::get(groups);
    });
  };
  const std::string episodes = "_of_" + std::to_string(batch_size) + "_episodes";
  report("instant_tools_s" + episodes, sample({}));
  report("slow_tools_s" + episodes, sample(std::chrono::seconds(1)));
  // A pool keeps its threads, so this is the most that there have been.
  report("rollout_threads" + episodes, agents[0].call<&Agents::threads>().get());
}

/// What the roles do for a prompt, by plain function calls.
struct Sampler {
  explicit Sampler(const rl::Run& run)
      : player(run.config(), run.assets("rollout")),
        judge(run.config()),
        reference(run.config(), run.assets("reference")) {}

  rl::Experience sample(const rl::Prompt& prompt, const rl::Weights& weights) {
    rl::Experience group{rlrun::sync_wait(player.generate(prompt, weights))};
    group.rewards = judge.score(group.samples);
    group.advantages = rl::group_advantages(group.rewards);
    group.reference = reference.logprobs(group.samples);
    return group;
  }

  Player player;
  Judge judge;
  rl::Reference reference;
};

/// With a thread for each rollout actor, so that it has as many cores at work.
double step_in_this_process(const rl::Run& run) {
  const rl::Config& config = run.config();
  rl::Trainer trainer(config, run.assets("trainer"));
  trainer.load({}, {});
  std::deque<Sampler> samplers;
  while (std::ssize(samplers) < config.roles.rollout.replicas) samplers.emplace_back(run);
  const long prompts = config.sampling.batch_size / config.sampling.rollouts_per_example;
  return median_of(static_cast<int>(config.max_steps), [&, step = 0L]() mutable {
    return seconds_of([&] {
      const rl::Weights weights = trainer.publish(step, 1, {});
      rl::Batch batch{step, std::vector<rl::Experience>(prompts)};
      std::atomic<long> next = 0;
      std::vector<std::future<void>> threads;
      threads.reserve(samplers.size());
      for (Sampler& sampler : samplers) {
        threads.push_back(std::async(std::launch::async, [&] {
          for (long at = next++; at < prompts; at = next++) {
            batch.groups[at] = sampler.sample(digits(step * prompts + at), weights);
          }
        }));
      }
      for (auto& thread : threads) thread.get();
      trainer.step(batch);
      ++step;
    });
  });
}

void measure_publishing(rl::Run& run) {
  const auto trainers = run.hire<rl::Trainer>("trainer").pinned();
  const auto players = run.hire<Player>("rollout");
  run.restore(trainers);
  rl::Weights weights;
  const auto play = [&] { rlrun::get(players.call_all<&Player::generate>(digits(0), weights)); };
  report("publish_ms", 1e3 * median_of(7, [&] {
                         run.commit(trainers, {});
                         const double with_loading = seconds_of([&] {
                           weights = run.publish(trainers);
                           play();
                         });
                         return with_loading - seconds_of(play);
                       }));
  std::int64_t bytes = 0;
  for (const auto& bucket : weights.buckets) bytes += std::ssize(bucket.get().bytes());
  const at::Device device(run.config().roles.trainer.gpus > 0 ? at::kCUDA : at::kCPU);
  const at::Tensor source = at::ones({bytes}, at::TensorOptions(device).dtype(at::kByte));
  const at::Tensor target = source.clone();
  report("weights_mib", static_cast<double>(bytes) / kMiB);
  // Reading an element waits for the device.
  report("device_copy_ms",
         1e3 * median_of(7, [&] { return seconds_of([&] { target.copy_(source)[0].item(); }); }));
}

void measure(const std::string& mode, rl::Run& run) {
  if (mode == "publish") return measure_publishing(run);
  if (mode == "tools") return wait_for_tools(run);
  if (mode == "overlap") {
    const auto learner = rlrun::spawn<SlowLearner>({});
    return report(
        "slow_step_ms_at_staleness_" + std::to_string(run.config().max_staleness),
        1e3 * step_as_actors<SlowPlayer>(run, [&] { learner.call<&SlowLearner::learn>().get(); }));
  }
  if (mode != "step") throw std::runtime_error("the mode is step, overlap, tools or publish");
  report("step_ms", 1e3 * step_as_actors<Player>(run, [] {}));
  report("step_in_one_process_ms", 1e3 * step_in_this_process(run));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rlrun::rl::Run run(session, std::max(argc - 1, 1), argv + 1);
    bench::measure(argv[1], run);
  });
}
