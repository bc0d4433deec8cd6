#include "rl/main/pipelines.hpp"

#include <rlrun/rl.hpp>

#include <deque>

namespace rlrun::rl {
namespace {

using Player = Rollout<SingleTurn>;
RLRUN_ACTOR(Player, generate);

using Judge = Scorer<BuiltInReward>;
RLRUN_ACTOR(Judge, score);

}  // namespace

void train(Run& run) {
  const Config& config = run.config();
  const auto trainers = run.hire<Trainer>("trainer");
  const auto rollouts = run.hire<Player>("rollout");
  const auto judges = run.hire<Judge>("reward");
  std::optional<Group<Reference>> references;
  if (config.trainer.needs_reference_actors()) references = run.hire<Reference>("reference");

  run.evaluate_with(
      [=](const Samples& samples) { return judges.call_any<&Judge::score>(samples); });

  const auto sample = [&](long step, const Weights& weights) {
    return run.sample(step, [&, weights](const Prompt& prompt) {
      const auto samples = rollouts.call_any<&Player::generate>(prompt, weights);
      Work work{samples, judges.call_any<&Judge::score>(samples)};
      if (references) work.reference = references->call_any<&Reference::logprobs>(samples);
      return work;
    });
  };

  run.until_finished(trainers, [&](const Group<Trainer>& ranks) {
    std::deque<Sampling> ahead;
    for (long next = run.step(); !run.finished(); ahead.pop_front()) {
      const Weights weights = run.publish(ranks);
      while (next <= run.step() + config.max_staleness) ahead.push_back(sample(next++, weights));
      const Batch batch = ahead.front().collect();
      run.commit(ranks, get(ranks.call_all<&Trainer::step>(batch)));
    }
  });
}

void fine_tune(Run& run) {
  run.until_finished(run.hire<Trainer>("trainer"), [&](const Group<Trainer>& ranks) {
    run.commit(ranks, get(ranks.call_all<&Trainer::step>(run.examples())));
  });
}

}  // namespace rlrun::rl
