// Asynchronous GRPO with an environment and a reward of your own. Any role may be killed.
//
//     grpo_pipeline examples/grpo/reverse.toml --set max_staleness=1
#include <rlrun/rl.hpp>

#include <deque>

namespace rl = rlrun::rl;

// An answer of the wrong length gets the question once more.
struct SecondChance {
  static void play(const rl::Prompt& prompt, rl::Dialogue& dialogue) {
    for (int turn = 0; turn < 2; ++turn) {
      dialogue.observe(prompt);
      if (dialogue.generate().size() == 4) return;
    }
  }
};
using Player = rl::Rollout<SecondChance>;
RLRUN_ACTOR(Player, generate);

struct Reversed {
  static double score(const rl::Prompt& prompt, const rl::Episode& episode) {
    const std::string wanted(prompt.text.rbegin() + 1, prompt.text.rend());  // "1234=" gives "4321"
    return !episode.truncated && episode.turns.back().text == wanted ? 1 : 0;
  }
};
using Judge = rl::Scorer<Reversed>;
RLRUN_ACTOR(Judge, score);

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rl::Run run(session, argc, argv);
    const auto trainers = run.hire<rl::Trainer>("trainer");
    const auto players = run.hire<Player>("rollout");
    const auto judges = run.hire<Judge>("reward");
    const auto references = run.hire<rl::Reference>("reference");

    const auto sample = [&](long step, const rl::Weights& weights) {
      return run.sample(step, [&, weights](const rl::Prompt& prompt) {
        // Each call starts when the refs among its arguments have their values.
        const auto samples = players.call_any<&Player::generate>(prompt, weights);
        return rl::Work{samples, judges.call_any<&Judge::score>(samples),
                        references.call_any<&rl::Reference::logprobs>(samples)};
      });
    };

    // When the trainers die, this begins again at the last checkpoint.
    run.until_finished(trainers, [&](const rlrun::Group<rl::Trainer>& learners) {
      std::deque<rl::Sampling> ahead;
      for (long next = run.step(); !run.finished(); ahead.pop_front()) {
        const rl::Weights weights = run.publish(learners);
        while (next <= run.step() + run.config().steps_ahead()) {
          ahead.push_back(sample(next++, weights));
        }
        const rl::Batch batch = ahead.front().collect();
        run.commit(learners, rlrun::get(learners.call_all<&rl::Trainer::step>(batch)));
      }
    });
  });
}
