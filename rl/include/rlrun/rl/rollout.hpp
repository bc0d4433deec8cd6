// The actors that run a model without training it: rollout actors and the reference model.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/rl/reward.hpp>

#include <functional>
#include <memory>
#include <stop_token>

namespace rlrun::rl {

class Engine;
class GroupBatcher;
class PythonEnvironments;
class ReferenceBackend;

/// One episode as its environment sees it. Tokens are only appended, and earlier turns are never
/// tokenized again.
class Transcript {
 public:
  /// Appends a turn from the environment, which is not trained on. An episode must begin with such
  /// a turn. If the model has a chat template, `text` is rendered as a message with the given
  /// `role`.
  void observe(const std::string& text, const std::string& role = "user");
  void observe(const Prompt& prompt);

  [[nodiscard]] const Episode& episode() const { return episode_; }
  /// Returns a seed for the environment's own randomness. It differs between the episodes of a
  /// group (guarantee R4).
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

 protected:
  Transcript(GroupBatcher& group, Episode& episode, std::uint64_t seed)
      : group_(group), episode_(episode), seed_(seed) {}

  GroupBatcher& group_;
  Episode& episode_;

 private:
  friend PythonEnvironments;
  std::uint64_t seed_;
};

/// The interface through which an environment with a blocking `play` method runs one episode.
class Dialogue : public Transcript {
 public:
  /// Generates the policy's next turn and returns its text. Throws `Cancelled` if the rollout
  /// actor's call is cancelled, or if sampling the group of episodes for this prompt has failed.
  std::string generate();

 private:
  friend GroupBatcher;
  Dialogue(GroupBatcher& group, Episode& episode, std::uint64_t seed, std::stop_token stop)
      : Transcript(group, episode, seed), stop_(std::move(stop)) {}

  std::stop_token stop_;
};

/// The interface through which an environment whose `play` method is a coroutine runs one episode.
class AsyncDialogue : public Transcript {
 public:
  /// Generates the policy's next turn and returns its text. It is the coroutine version of
  /// `Dialogue::generate`.
  Async<std::string> generate();

 private:
  friend GroupBatcher;
  using Transcript::Transcript;
};

namespace detail {

template <class E>
concept PlaysAsCoroutine = requires(E environment, const Prompt& prompt, AsyncDialogue& dialogue) {
  { environment.play(prompt, dialogue) } -> std::same_as<Async<>>;
};

/// Whether the environment `E` has a blocking `play` method. A `play` that returns a coroutine does
/// not count, since calling it as a blocking function would never run its body.
template <class E>
concept PlaysBlocking = requires(E environment, const Prompt& prompt, Dialogue& dialogue) {
  environment.play(prompt, dialogue);
  requires !std::derived_from<decltype(environment.play(prompt, dialogue)),
                              rlrun::detail::FrameOwner>;
};

using Play = std::function<void(Dialogue&)>;
using AsyncPlay = std::function<Async<>(AsyncDialogue&)>;

std::shared_ptr<Engine> make_engine(const Config& config, const RunAssets& assets);
/// Samples one group of episodes by running `play` for each. A blocking `play` gets one thread per
/// episode; the other overload runs the episodes as coroutines.
Samples play_group(Engine& engine, const Prompt& prompt, const Weights& weights, const Play& play);
Async<Samples> play_group(Engine& engine, const Prompt& prompt, const Weights& weights,
                          const AsyncPlay& play);

}  // namespace detail

/// An RL environment: a class whose method `play(prompt, dialogue)` runs one episode. `play` is
/// either a coroutine that takes an `AsyncDialogue` and returns `Async<>`, or a blocking function
/// that takes a `Dialogue`. The constructor takes the `Config`, or nothing.
template <class E>
concept Environment =
    detail::Configurable<E> && (detail::PlaysAsCoroutine<E> || detail::PlaysBlocking<E>);

/// The default environment: one prompt and one completion. Its `play` method has a coroutine
/// overload and a blocking one, so that environments of either kind can delegate to it.
struct SingleTurn {
  static Async<> play(const Prompt& prompt, AsyncDialogue& dialogue) {
    dialogue.observe(prompt);
    co_await dialogue.generate();
  }
  static void play(const Prompt& prompt, Dialogue& dialogue) {
    dialogue.observe(prompt);
    dialogue.generate();
  }
};

/// The actor class that generates rollouts in the environment `E`. To register it, declare a type
/// alias for `Rollout<E>`, and pass the alias to RLRUN_ACTOR. Each episode gets its own instance of
/// `E`. Each also gets its own thread, unless `E::play` is a coroutine.
template <Environment E = SingleTurn>
class Rollout {
 public:
  using BuiltInRole = Rollout;

  explicit Rollout(const Config& config, const RunAssets& assets = own_assets())
      : config_(config), engine_(detail::make_engine(config, assets)) {}

  /// Samples a group of episodes for the prompt. `at_least` is the oldest acceptable version of the
  /// weights. An inference engine that already has a newer version uses that, unless the run was
  /// rolled back to a checkpoint after one version and before the other was produced. This method
  /// is a coroutine if the environment's `play` is one.
  std::conditional_t<detail::PlaysAsCoroutine<E>, Async<Samples>, Samples> generate(
      const Prompt& prompt, const Weights& at_least) {
    if constexpr (detail::PlaysAsCoroutine<E>) {
      return generate_async(prompt, at_least);
    } else {
      const detail::Play play = [&](Dialogue& dialogue) {
        detail::configured<E>(config_).play(prompt, dialogue);
      };
      return detail::play_group(*engine_, prompt, at_least, play);
    }
  }

 private:
  Async<Samples> generate_async(const Prompt& prompt, const Weights& at_least) {
    const detail::AsyncPlay play = [&](AsyncDialogue& dialogue) -> Async<> {
      E environment = detail::configured<E>(config_);
      co_await environment.play(prompt, dialogue);
    };
    Samples samples = co_await detail::play_group(*engine_, prompt, at_least, play);
    co_return samples;
  }

  Config config_;
  std::shared_ptr<Engine> engine_;
};

/// The actor class that generates rollouts in the environments that the settings name: a single
/// turn, a Python function, or a taskset of `verifiers`.
class BuiltInRollout {
 public:
  using BuiltInRole = BuiltInRollout;

  explicit BuiltInRollout(const Config& config, const RunAssets& assets = own_assets());

  /// Samples a group of episodes for the prompt, as `Rollout::generate` does.
  Async<Samples> generate(const Prompt& prompt, const Weights& at_least);

 private:
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<PythonEnvironments> python_;
};
RLRUN_ACTOR(BuiltInRollout, generate);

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
