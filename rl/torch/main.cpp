// `rlrun train`: a pipeline of the built-in roles. It uses only the public API.
#include <rlrun/rl.hpp>

#include <chrono>
#include <deque>
#include <iostream>

namespace {

namespace rl = rlrun::rl;

using Player = rl::Rollout<rl::SingleTurn>;
RLRUN_ACTOR(Player, generate);

using Judge = rl::Scorer<rl::BuiltInReward>;
RLRUN_ACTOR(Judge, score);

constexpr const char* kHelp = R"(Usage: rlrun train CONFIG.toml... [--set KEY=VALUE]...

Trains a model with GRPO or PPO. Later files override earlier ones, and --set overrides them all.
If output_dir holds a checkpoint, the run resumes from it.
docs/training.md lists the keys; examples/grpo/reverse.toml is a start.
)";

void train(rl::Run& run) {
  const rl::Config& config = run.config();
  const auto trainers = run.hire<rl::Trainer>("trainer");
  const auto rollouts = run.hire<Player>("rollout");
  const auto judges = run.hire<Judge>("reward");
  std::optional<rlrun::Group<rl::Reference>> references;
  if (config.trainer.kl > 0) references = run.hire<rl::Reference>("reference");

  run.evaluate_with(
      [=](const rl::Samples& samples) { return judges.call_any<&Judge::score>(samples); });

  const auto sample = [&](long step, const rl::Weights& weights) {
    return run.sample(step, [&, weights](const rl::Prompt& prompt) {
      const auto samples = rollouts.call_any<&Player::generate>(prompt, weights);
      rl::Work work{samples, judges.call_any<&Judge::score>(samples)};
      if (references) work.reference = references->call_any<&rl::Reference::logprobs>(samples);
      return work;
    });
  };

  run.until_finished(trainers, [&](const rlrun::Group<rl::Trainer>& learners) {
    std::deque<rl::Sampling> ahead;
    for (long next = run.step(); !run.finished(); ahead.pop_front()) {
      const rl::Weights weights = run.publish(learners);
      while (next <= run.step() + config.max_staleness) ahead.push_back(sample(next++, weights));
      const rl::Batch batch = ahead.front().collect();
      run.commit(learners, rlrun::get(learners.call_all<&rl::Trainer::step>(batch)));
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && (std::string_view(argv[1]) == "--help" || std::string_view(argv[1]) == "-h")) {
    std::cout << kHelp;
    return 0;
  }
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rl::Run run(session, argc, argv);
    if (!run.finished()) train(run);
  });
}
