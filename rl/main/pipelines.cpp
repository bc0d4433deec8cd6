#include "rl/main/pipelines.hpp"

#include <rlrun/rl.hpp>

#include <deque>

namespace rlrun::rl {
namespace {

/// Spawns the rollout and reward actors, and has the run's evaluations use them. Returns the
/// function that starts one prompt's rollout and reward calls.
EvaluationRecipe hire_players(Run& run) {
  const auto rollouts = run.hire<BuiltInRollout>("rollout");
  const auto judges = run.hire<BuiltInScorer>("reward");
  run.evaluate_with(
      [=](const Samples& samples) { return judges.call_any<&BuiltInScorer::assess>(samples); });
  EvaluationRecipe play = [=](const Prompt& prompt, const Weights& weights) {
    const auto samples = rollouts.call_any<&BuiltInRollout::generate>(prompt, weights);
    return Work{.samples = samples, .scores = judges.call_any<&BuiltInScorer::assess>(samples)};
  };
  run.evaluate_with(play);
  return play;
}

}  // namespace

void train(Run& run) {
  const Config& config = run.config();
  const auto trainers = run.hire<Trainer>("trainer");
  const EvaluationRecipe play = hire_players(run);
  std::optional<Group<Reference>> references;
  if (config.trainer.needs_reference_actors()) references = run.hire<Reference>("reference");

  const auto sample = [&](long step, const Weights& weights) {
    return run.sample(step, [&, weights](const Prompt& prompt) {
      Work work = play(prompt, weights);
      if (references) work.reference = references->call_any<&Reference::logprobs>(work.samples);
      return work;
    });
  };

  run.until_finished(trainers, [&](const Group<Trainer>& ranks) {
    std::deque<Sampling> ahead;
    for (long next = run.step(); !run.finished(); ahead.pop_front()) {
      const Weights weights = run.publish(ranks);
      while (next <= run.step() + config.steps_ahead()) ahead.push_back(sample(next++, weights));
      const Batch batch = ahead.front().collect();
      run.commit(ranks, get(ranks.call_all<&Trainer::step>(batch)));
    }
  });
}

void fine_tune(Run& run) {
  const auto trainers = run.hire<Trainer>("trainer");
  if (run.config().generates()) hire_players(run);
  run.until_finished(trainers, [&](const Group<Trainer>& ranks) {
    run.commit(ranks, get(ranks.call_all<&Trainer::step>(run.examples())));
  });
}

}  // namespace rlrun::rl
