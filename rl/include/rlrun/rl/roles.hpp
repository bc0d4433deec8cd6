// The built-in roles. They are ordinary actor classes, so a pipeline can replace any of them.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <concepts>
#include <memory>

namespace rlrun::rl {

class Engine;
class Learner;

/// Holds the policy and its optimizer.
class Trainer {
 public:
  /// The weights are random until `warm_up` or `load`.
  explicit Trainer(const Config& config);
  ~Trainer();

  /// Makes the base model, and leaves a fresh optimizer. Returns the last loss.
  double warm_up();
  /// One update. It is skipped, and counted, if the loss or the gradient is not finite (R6).
  Metrics step(const Batch& batch);
  /// The most likely answer to each prompt.
  [[nodiscard]] std::vector<Episode> complete(const std::vector<Prompt>& prompts) const;

  [[nodiscard]] std::vector<Ref<Buffer>> weights() const;
  /// The weights and the optimizer's state.
  [[nodiscard]] Ref<Buffer> save() const;
  void load(const Buffer& saved);

 private:
  Config config_;
  std::unique_ptr<Learner> learner_;
};
RLRUN_ACTOR(Trainer, warm_up, step, complete, weights, save, load);

/// Samples a group of answers to a prompt.
class SingleTurnRollout {
 public:
  explicit SingleTurnRollout(const Config& config);
  ~SingleTurnRollout();

  Samples generate(const Prompt& prompt, const Weights& weights);

 private:
  SamplingConfig sampling_;
  std::unique_ptr<Engine> engine_;
};
RLRUN_ACTOR(SingleTurnRollout, generate);

/// Says how likely the base model finds what the policy did, for the KL penalty.
class Reference {
 public:
  explicit Reference(const Config& config);
  ~Reference();

  Logprobs logprobs(const Samples& samples, const Weights& base);

 private:
  double temperature_;
  std::unique_ptr<Engine> engine_;
};
RLRUN_ACTOR(Reference, logprobs);

template <class R>
concept Reward = std::default_initializable<R> &&
                 requires(R reward, const Prompt& prompt, const Episode& episode) {
                   { reward.score(prompt, episode) } -> std::convertible_to<double>;
                 };

/// Makes an actor class of a reward. Give it a name with `using`, and list that in RLRUN_ACTOR.
template <Reward R>
class Scorer {
 public:
  explicit Scorer(const Config& /*config*/) {}

  std::vector<double> score(const Samples& samples) {
    std::vector<double> rewards;
    rewards.reserve(samples.episodes.size());
    for (const Episode& episode : samples.episodes) {
      rewards.push_back(reward_.score(samples.prompt, episode));
    }
    return rewards;
  }

 private:
  R reward_{};
};

/// 1 for an episode that ends by itself with the prompt's answer, else 0.
struct ExactMatch {
  static double score(const Prompt& prompt, const Episode& episode) {
    return !episode.truncated && !episode.turns.empty() &&
                   episode.turns.back().text == prompt.answer
               ? 1
               : 0;
  }
};

}  // namespace rlrun::rl
