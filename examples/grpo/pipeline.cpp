// What `rlrun train` does, as a program of your own with its own reward:
//
//     grpo_pipeline examples/grpo/reverse.toml
#include <rlrun/rl.hpp>

#include <chrono>
#include <string>

using namespace std::chrono_literals;
namespace rl = rlrun::rl;

struct Reversed {
  static double score(const rl::Prompt& prompt, const rl::Episode& episode) {
    const std::string wanted(prompt.text.rbegin() + 1, prompt.text.rend());  // "1234=" gives "4321"
    return !episode.truncated && episode.turns.back().text == wanted ? 1 : 0;
  }
};
using Judge = rl::Scorer<Reversed>;
RLRUN_ACTOR(Judge, score);

using Player = rl::SingleTurnRollout;

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rl::Run run(session, argc, argv);
    const rl::Config& config = run.config();

    const auto keeper = rlrun::supervise({.max_restarts = 20, .within = 1h});
    const auto trainer =
        rlrun::spawn_group<rl::Trainer>(1, {.name = "trainer", .supervisor = keeper}, config);
    const auto players = rlrun::spawn_group<Player>(
        2, {.name = "rollout", .supervisor = keeper, .retry = true}, config);
    const auto judge =
        rlrun::spawn<Judge>({.name = "reward", .supervisor = keeper, .retry = true}, config);
    const auto reference = rlrun::spawn<rl::Reference>(
        {.name = "reference", .supervisor = keeper, .retry = true}, config);

    run.until_finished(trainer, [&](const rlrun::Group<rl::Trainer>& learner) {
      const rl::Weights weights = run.publish(learner);
      const rl::Batch batch = run.sample([&](const rl::Prompt& prompt) {
        // Each call starts when the refs among its arguments have their values.
        const auto samples = players.call_any<&Player::generate>(prompt, weights);
        const auto rewards = judge.call<&Judge::score>(samples);
        const auto logprobs = reference.call<&rl::Reference::logprobs>(samples, run.base());
        return rl::Attempt{samples, rewards, logprobs};
      });
      run.commit(learner, rlrun::get(learner.call_all<&rl::Trainer::step>(batch)));
    });
  });
}
