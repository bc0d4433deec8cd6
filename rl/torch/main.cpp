// `rlrun train`: GRPO with the built-in roles. It uses only the public API.
#include <rlrun/rl.hpp>

#include <chrono>
#include <iostream>

namespace {

namespace rl = rlrun::rl;

using Judge = rl::Scorer<rl::ExactMatch>;
RLRUN_ACTOR(Judge, score);

constexpr const char* kHelp = R"(Usage: rlrun train CONFIG.toml... [--set KEY=VALUE]...

Trains a model with GRPO. Later files override earlier ones, and --set overrides them all.
docs/training.md lists the keys; examples/grpo/reverse.toml is a start.
)";

template <class Role>
rlrun::Group<Role> hire(const std::string& name, const rl::RoleConfig& role,
                        const rl::Config& config) {
  const auto supervisor = rlrun::supervise(
      {.max_restarts = static_cast<int>(role.max_restarts), .within = std::chrono::hours(1)});
  // A call that is sent again must not find a blank trainer.
  const bool retry = !std::is_same_v<Role, rl::Trainer>;
  return rlrun::spawn_group<Role>(static_cast<int>(role.replicas),
                                  {.name = name,
                                   .resources = {.cpus = role.cpus, .gpus = role.gpus},
                                   .supervisor = supervisor,
                                   .retry = retry},
                                  config);
}

void train(rl::Run& run) {
  const rl::Config& config = run.config();
  const auto trainers = hire<rl::Trainer>("trainer", config.roles.trainer, config);
  const auto rollouts = hire<rl::SingleTurnRollout>("rollout", config.roles.rollout, config);
  const auto judges = hire<Judge>("reward", config.roles.reward, config);
  const auto references = hire<rl::Reference>("reference", config.roles.reference, config);

  run.until_finished(trainers, [&](const rlrun::Group<rl::Trainer>& learners) {
    const rl::Weights weights = run.publish(learners);
    const rl::Batch batch = run.sample([&](const rl::Prompt& prompt) {
      const auto samples = rollouts.call_any<&rl::SingleTurnRollout::generate>(prompt, weights);
      return rl::Attempt{samples, judges.call_any<&Judge::score>(samples),
                         references.call_any<&rl::Reference::logprobs>(samples, run.base())};
    });
    run.commit(learners, rlrun::get(learners.call_all<&rl::Trainer::step>(batch)));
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
    train(run);
  });
}
