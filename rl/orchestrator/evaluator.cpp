#include "rl/orchestrator/evaluator.hpp"

#include <rlrun/rl/reward.hpp>

#include <fmt/format.h>

#include <cmath>

#include "rl/common/waiting.hpp"
#include "rl/rewards/verifier.hpp"

namespace rlrun::rl {
namespace {

using Rewards = Ref<std::vector<double>>;

/// The extra time to wait for a reward beyond the call's deadline, in case the reward actor has to
/// restart.
constexpr std::chrono::seconds kJudgeRestartTime{10};
constexpr std::chrono::seconds kStopGrace{10};

/// Returns an episode's reward, or an error message if the reward could not be computed.
std::variant<double, std::string> await_reward(const Rewards& rewards, double deadline) {
  try {
    const double reward = rewards.get(from_seconds(deadline) + kJudgeRestartTime).at(0);
    if (std::isfinite(reward)) return reward;
    return fmt::format("a reward was {}", reward);
  } catch (const Timeout& error) {
    rewards.cancel();
    return error.what();
  } catch (const RemoteError& error) {
    return error.what();
  } catch (const Overdue& error) {
    return error.what();
  } catch (const Restarted& error) {
    return error.what();
  }
}

}  // namespace

Metrics Evaluator::evaluate(const Group<Trainer>& trainers, const GreedyAnswers& answer,
                            bool may_be_stopped) {
  Metrics metrics;
  if (data_.overlap > 0) metrics["eval_overlap"] = static_cast<double>(data_.overlap);
  if (options_.is_supervised) {
    metrics.merge(supervised_loss(trainers));
    return metrics;
  }
  try {
    metrics.merge(score(answer, may_be_stopped));
  } catch (const Cancelled&) {
    if (!session_.stop_requested()) throw;
    folder_.announce("drop", "the stop leaves this step without its evaluation");
  }
  return metrics;
}

Metrics Evaluator::supervised_loss(const Group<Trainer>& trainers) {
  if (encoded_.groups.empty()) {
    encoded_ = examples_.batch_of(data_.held_out, encoding_metrics_, "eval_");
  }
  Metrics metrics = encoding_metrics_;
  metrics["eval_loss"] = get(trainers.call_all<&Trainer::loss>(encoded_)).front();
  return metrics;
}

Metrics Evaluator::score(const GreedyAnswers& answer, bool may_be_stopped) const {
  const std::vector<Prompt>& prompts = data_.held_out;
  std::vector<Rewards> scores;
  std::vector<std::string> faults;
  double truncated = 0;
  for (const Episode& episode : answer(prompts)) {
    const Prompt& prompt = prompts[scores.size() + faults.size()];
    truncated += episode.truncated ? 1 : 0;
    if (episode.policy_tokens() == 0) {
      faults.push_back(
          fmt::format("the prompt alone fills the {} tokens of seq_len", options_.max_length));
    } else {
      scores.push_back(judge_ ? judge_({prompt, {episode}})
                              : put(std::vector{ExactMatch::score(prompt, episode)}));
    }
  }
  std::optional<StopWatcher> watcher;
  if (may_be_stopped) {
    watcher.emplace(session_, [&] { std::ranges::for_each(scores, &Rewards::cancel); }, kStopGrace);
  }
  double sum = 0;
  double lowest = 0;
  for (const Rewards& rewards : scores) {
    const auto outcome = await_reward(rewards, options_.reward_deadline);
    if (const double* reward = std::get_if<double>(&outcome)) {
      sum += *reward;
      lowest = std::min(lowest, *reward);
    } else {
      faults.push_back(std::get<std::string>(outcome));
    }
  }
  if (!faults.empty()) {
    folder_.announce(
        "drop", fmt::format("{} of the {} held-out prompts fail, and count as {:g}; the first: {}",
                            faults.size(), prompts.size(), lowest,
                            with_verifiers_exception(faults.front(), options_.verifier_log)));
  }
  const auto count = static_cast<double>(prompts.size());
  const auto failed = static_cast<double>(faults.size());
  return {{"eval_accuracy", (sum + failed * lowest) / count},
          {"eval_failed", failed},
          {"eval_truncated_share", truncated / count}};
}

}  // namespace rlrun::rl
