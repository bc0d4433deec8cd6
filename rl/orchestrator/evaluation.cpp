#include "rl/orchestrator/evaluation.hpp"

#include <rlrun/rl/reward.hpp>

#include <fmt/format.h>

#include <cmath>

#include "rl/common/waiting.hpp"
#include "rl/rewards/verifier.hpp"

namespace rlrun::rl {
namespace {

using Rewards = Ref<std::vector<double>>;

/// The time allowed for a reward actor's restart, on top of its deadline.
constexpr std::chrono::seconds kJudgeRestartTime{10};
constexpr std::chrono::seconds kStopGrace{10};

/// Returns the reward, or a message that says why there is none.
std::variant<double, std::string> await_reward(const Rewards& rewards, const Config& config) {
  try {
    const double reward =
        rewards.get(from_seconds(config.roles.reward.deadline) + kJudgeRestartTime).at(0);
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

Metrics Evaluation::run(const std::vector<Prompt>& prompts, const Group<Trainer>& trainers) const {
  std::vector<std::vector<Prompt>> shares(trainers.size());
  for (std::size_t index = 0; index < prompts.size(); ++index) {
    shares[index * shares.size() / prompts.size()].push_back(prompts[index]);
  }
  std::vector<Rewards> scores;
  std::vector<std::string> faults;
  double truncated = 0;
  for (const std::vector<Episode>& answers : get(trainers.scatter<&Trainer::complete>(shares))) {
    for (const Episode& answer : answers) {
      const Prompt& prompt = prompts[scores.size() + faults.size()];
      truncated += answer.truncated ? 1 : 0;
      if (answer.policy_tokens() == 0) {
        faults.push_back(
            fmt::format("the prompt alone fills the {} tokens of seq_len", config.max_length()));
      } else {
        scores.push_back(judge ? judge({prompt, {answer}})
                               : put(std::vector{ExactMatch::score(prompt, answer)}));
      }
    }
  }
  std::optional<StopWatcher> watcher;
  if (session != nullptr) {
    watcher.emplace(*session, [&] { std::ranges::for_each(scores, &Rewards::cancel); }, kStopGrace);
  }
  double sum = 0;
  double lowest = 0;
  for (const Rewards& score : scores) {
    const auto outcome = await_reward(score, config);
    if (const double* reward = std::get_if<double>(&outcome)) {
      sum += *reward;
      lowest = std::min(lowest, *reward);
    } else {
      faults.push_back(std::get<std::string>(outcome));
    }
  }
  if (!faults.empty()) {
    folder.announce(
        "drop", fmt::format("{} of the {} held-out prompts fail, and count as {:g}; the first: {}",
                            faults.size(), prompts.size(), lowest,
                            with_verifiers_exception(faults.front(), config)));
  }
  const auto count = static_cast<double>(prompts.size());
  const auto failed = static_cast<double>(faults.size());
  return {{"eval_accuracy", (sum + failed * lowest) / count},
          {"eval_failed", failed},
          {"eval_truncated_share", truncated / count}};
}

}  // namespace rlrun::rl
