#include "rl/evaluation/pending_work.hpp"

namespace rlrun::rl {

void cancel(const Work& work) {
  work.samples.cancel();
  work.scores ? work.scores->cancel() : work.rewards.cancel();
  if (work.reference) work.reference->cancel();
}

Experience experience_of(const Work& work, const Roles& roles) {
  constexpr std::chrono::seconds kRestart{10};
  const double later =
      std::max(roles.reward.deadline, work.reference ? roles.reference.deadline : 0);
  const bool is_sampled = !wait(std::vector{work.samples}, 1, Duration::zero()).ready.empty();
  const double earlier = is_sampled ? 0 : roles.rollout.deadline;
  const Duration limit = from_seconds(earlier + later) + kRestart;
  Scores scores = work.scores ? work.scores->get(limit) : Scores{work.rewards.get(limit)};
  Experience group{.rewards = std::move(scores.rewards)};
  if (work.reference) group.reference = work.reference->get(limit);
  group.samples = work.samples.get(limit);
  for (std::size_t index = 0; index < scores.figures.size(); ++index)
    group.samples.episodes.at(index).figures.merge(scores.figures[index]);
  return group;
}

}  // namespace rlrun::rl
