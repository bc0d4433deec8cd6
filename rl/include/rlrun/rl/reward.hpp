// Reward functions, and the actor that scores episodes with one.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/rl/assets.hpp>
#include <rlrun/rl/data.hpp>

#include <concepts>
#include <functional>

namespace rlrun::rl {
namespace detail {

template <class T>
concept Configurable = std::constructible_from<T, const Config&> || std::default_initializable<T>;

/// Constructs a `T` from the config if it takes one, and otherwise with no arguments.
template <Configurable T>
T configured(const Config& config) {
  if constexpr (std::constructible_from<T, const Config&>) {
    return T(config);
  } else {
    return T{};
  }
}

}  // namespace detail

/// A reward function is a class that scores one episode. Its constructor takes no arguments, or a
/// `Config`, or both a `Config` and a `RunAssets`.
template <class R>
concept Reward = (detail::Configurable<R> || detail::TakesAssets<R>) &&
                 requires(R reward, const Prompt& prompt, const Episode& episode) {
                   { reward.score(prompt, episode) } -> std::convertible_to<double>;
                 };

/// The actor class that scores groups of episodes with the reward `R`. To register it, declare a
/// type alias for `Scorer<R>`, and pass the alias to RLRUN_ACTOR.
template <Reward R>
class Scorer {
 public:
  explicit Scorer(const Config& config)
    requires detail::Configurable<R>
      : reward_(detail::configured<R>(config)) {}
  Scorer(const Config& config, const RunAssets& assets)
    requires detail::TakesAssets<R>
      : reward_(config, assets) {}

  std::vector<double> score(const Samples& samples) { return assess(samples).rewards; }

  /// Returns the rewards with their figures. Only a reward with such a method of its own has any.
  Scores assess(const Samples& samples) {
    if constexpr (requires {
                    { reward_.assess(samples) } -> std::same_as<Scores>;
                  }) {
      return reward_.assess(samples);
    } else {
      Scores scores;
      for (const Episode& episode : samples.episodes)
        scores.rewards.push_back(reward_.score(samples.prompt, episode));
      return scores;
    }
  }

 private:
  R reward_;
};

/// The exact-match reward: 1 if the episode is not truncated and the policy's last turn equals the
/// prompt's answer, otherwise 0. It ignores surrounding whitespace and reasoning up to `</think>`.
struct ExactMatch {
  static double score(const Prompt& prompt, const Episode& episode);
};

/// The built-in reward function. The `id` of the prompt's environment selects how it scores.
class BuiltInReward {
 public:
  explicit BuiltInReward(const Config& config, const RunAssets& assets = own_assets());

  [[nodiscard]] double score(const Prompt& prompt, const Episode& episode) const {
    return assess({prompt, {episode}}).rewards.at(0);
  }
  [[nodiscard]] Scores assess(const Samples& samples) const {
    return sources_.at(samples.prompt.source)(samples);
  }

 private:
  std::vector<std::function<Scores(const Samples&)>> sources_;
};

/// The actor class of the reward role in `rlrun train`.
class BuiltInScorer : Scorer<BuiltInReward> {
 public:
  using Scorer::Scorer;

  Scores assess(const Samples& samples) { return Scorer::assess(samples); }
};
RLRUN_ACTOR(BuiltInScorer, assess);

}  // namespace rlrun::rl
