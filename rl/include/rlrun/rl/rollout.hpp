// The roles that run a model without training it.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/rl/reward.hpp>

#include <functional>
#include <memory>

namespace rlrun::rl {

class Engine;
class GroupBatcher;

/// One episode, as its environment sees it. Tokens are appended and never encoded again.
class Dialogue {
 public:
  /// The world's turn, which is not trained on. An episode begins with one. A model with a chat
  /// template gets it as a message in that role.
  void observe(const std::string& text, const std::string& role = "user");
  void observe(const Prompt& prompt);
  /// The policy's turn. Throws `Cancelled` once nobody wants the episode.
  std::string generate();

  [[nodiscard]] const Episode& episode() const { return episode_; }
  /// For the environment's own randomness. Each episode of a group has another (R4).
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

 private:
  friend GroupBatcher;
  Dialogue(GroupBatcher& group, std::uint64_t seed) : group_(&group), seed_(seed) {}

  GroupBatcher* group_;
  std::uint64_t seed_;
  Episode episode_;
};

/// Its constructor takes the `Config`, or nothing.
template <class E>
concept Environment =
    detail::Configurable<E> && requires(E environment, const Prompt& prompt, Dialogue& dialogue) {
      environment.play(prompt, dialogue);
    };

struct SingleTurn {
  static void play(const Prompt& prompt, Dialogue& dialogue) {
    dialogue.observe(prompt);
    dialogue.generate();
  }
};

namespace detail {
std::shared_ptr<Engine> make_engine(const Config& config);
Samples play_group(Engine& engine, const Prompt& prompt, const Weights& weights,
                   const std::function<void(Dialogue&)>& play);
}  // namespace detail

/// Makes an actor class of an environment. Give it a name with `using`, and list that in
/// RLRUN_ACTOR. Each episode has an `E` and a thread of its own.
template <Environment E = SingleTurn>
class Rollout {
 public:
  explicit Rollout(const Config& config) : config_(config), engine_(detail::make_engine(config)) {}

  /// With these weights, or with later ones of their lineage if it has them.
  Samples generate(const Prompt& prompt, const Weights& at_least) {
    return detail::play_group(*engine_, prompt, at_least, [&](Dialogue& dialogue) {
      detail::configured<E>(config_).play(prompt, dialogue);
    });
  }

 private:
  Config config_;
  std::shared_ptr<Engine> engine_;
};

/// Says how likely the base model finds what the policy did, for the KL penalty.
class Reference {
 public:
  explicit Reference(const Config& config);
  ~Reference();

  [[nodiscard]] Logprobs logprobs(const Samples& samples) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};
RLRUN_ACTOR(Reference, logprobs);

}  // namespace rlrun::rl
