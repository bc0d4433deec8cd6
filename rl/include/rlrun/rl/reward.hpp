// The role that judges episodes.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <concepts>
#include <functional>

namespace rlrun::rl {
namespace detail {

template <class T>
concept Configurable = std::constructible_from<T, const Config&> || std::default_initializable<T>;

template <Configurable T>
T configured(const Config& config) {
  if constexpr (std::constructible_from<T, const Config&>) {
    return T(config);
  } else {
    return T{};
  }
}

}  // namespace detail

/// Its constructor takes the `Config`, or nothing.
template <class R>
concept Reward =
    detail::Configurable<R> && requires(R reward, const Prompt& prompt, const Episode& episode) {
      { reward.score(prompt, episode) } -> std::convertible_to<double>;
    };

/// Makes an actor class of a reward. Give it a name with `using`, and list that in RLRUN_ACTOR.
template <Reward R>
class Scorer {
 public:
  explicit Scorer(const Config& config) : reward_(detail::configured<R>(config)) {}

  std::vector<double> score(const Samples& samples) {
    std::vector<double> rewards;
    rewards.reserve(samples.episodes.size());
    for (const Episode& episode : samples.episodes) {
      rewards.push_back(reward_.score(samples.prompt, episode));
    }
    return rewards;
  }

 private:
  R reward_;
};

/// 1 for an episode that ends by itself with the prompt's answer, but for space around it and
/// thinking before it; else 0.
struct ExactMatch {
  static double score(const Prompt& prompt, const Episode& episode);
};

/// The one that `orchestrator.env[0].id` names.
class BuiltInReward {
 public:
  explicit BuiltInReward(const Config& config);

  [[nodiscard]] double score(const Prompt& prompt, const Episode& episode) const {
    return score_(prompt, episode);
  }

 private:
  std::function<double(const Prompt&, const Episode&)> score_;
};

}  // namespace rlrun::rl
