// The roles that run a model without training it: rollout actors and the reference model.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/rl/reward.hpp>

#include <functional>
#include <memory>

namespace rlrun::rl {

class Engine;
class GroupBatcher;
class ReferenceBackend;

/// An environment's interface to one episode. Tokens are only appended, and earlier turns are never
/// tokenized again.
class Dialogue {
 public:
  /// Adds a turn of the environment, which is not trained on. An episode must begin with such a
  /// turn. A model with a chat template gets `text` as a message from `role`.
  void observe(const std::string& text, const std::string& role = "user");
  void observe(const Prompt& prompt);
  /// Generates the policy's next turn and returns its text. Throws `Cancelled` if the rollout
  /// actor's call is cancelled or this episode's group has failed.
  std::string generate();

  [[nodiscard]] const Episode& episode() const { return episode_; }
  /// Returns a seed for the environment's own randomness. It differs between the episodes of a
  /// group (R4).
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

 private:
  friend GroupBatcher;
  Dialogue(GroupBatcher& group, std::uint64_t seed) : group_(&group), seed_(seed) {}

  GroupBatcher* group_;
  std::uint64_t seed_;
  Episode episode_;
};

/// An RL environment: a class that plays one episode through a `Dialogue`. Its constructor takes
/// the `Config`, or nothing.
template <class E>
concept Environment =
    detail::Configurable<E> && requires(E environment, const Prompt& prompt, Dialogue& dialogue) {
      environment.play(prompt, dialogue);
    };

/// The default environment: one prompt and one completion.
struct SingleTurn {
  static void play(const Prompt& prompt, Dialogue& dialogue) {
    dialogue.observe(prompt);
    dialogue.generate();
  }
};

namespace detail {
std::shared_ptr<Engine> make_engine(const Config& config, const RunAssets& assets);
/// Samples one group, by running `play` for each episode on a thread of its own.
Samples play_group(Engine& engine, const Prompt& prompt, const Weights& weights,
                   const std::function<void(Dialogue&)>& play);
}  // namespace detail

/// The actor class that generates rollouts in the environment `E`. Give it a name with `using`, and
/// list that name in RLRUN_ACTOR. Each episode has an `E` and a thread of its own.
template <Environment E = SingleTurn>
class Rollout {
 public:
  explicit Rollout(const Config& config, const RunAssets& assets = own_assets())
      : config_(config), engine_(detail::make_engine(config, assets)) {}

  /// Samples a group for the prompt. It uses the weights `at_least`, or a later version with the
  /// same `Weights::lineage` if the engine already has one.
  Samples generate(const Prompt& prompt, const Weights& at_least) {
    return detail::play_group(*engine_, prompt, at_least, [&](Dialogue& dialogue) {
      detail::configured<E>(config_).play(prompt, dialogue);
    });
  }

 private:
  Config config_;
  std::shared_ptr<Engine> engine_;
};

/// The reference model: an actor that computes the base model's log-probabilities of the policy's
/// tokens, for the KL penalty.
class Reference {
 public:
  explicit Reference(const Config& config, const RunAssets& assets = own_assets());
  ~Reference();

  [[nodiscard]] Logprobs logprobs(const Samples& samples) const;

 private:
  std::unique_ptr<ReferenceBackend> backend_;
};
RLRUN_ACTOR(Reference, logprobs);

}  // namespace rlrun::rl
