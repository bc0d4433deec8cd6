// The rollouts of one step, while they are being generated and scored.
#pragma once

#include <rlrun/ref.hpp>
#include <rlrun/rl/data.hpp>
#include <rlrun/rl/weights.hpp>

#include <functional>
#include <memory>
#include <optional>

namespace rlrun::rl {

class Collector;

/// The pending results of the rollout, reward and reference calls for one prompt.
struct Work {
  Ref<Samples> samples;
  Ref<std::vector<double>> rewards{};
  /// The reference model's log-probabilities, which only a KL penalty needs.
  std::optional<Ref<Logprobs>> reference{};
  /// Rewards with their figures, from `Scorer::assess`. If it is set, `rewards` may be left empty.
  std::optional<Ref<Scores>> scores{};
};

/// A function that starts the rollout, reward and reference calls for one prompt. Whatever it
/// captures must live until `Sampling::collect` returns, because `collect` calls it again for
/// prompts that are retried or that replace dropped ones.
using Recipe = std::function<Work(const Prompt&)>;

/// A function that starts the rollout and reward calls for one prompt of an evaluation set.
using EvaluationRecipe = std::function<Work(const Prompt&, const Weights&)>;

/// A handle to one step's rollouts in flight. It must not outlive its `Run`. If it is destroyed
/// before `collect`, the pending actor calls are cancelled and the prompts go back to the data
/// loader.
class Sampling {
 public:
  Sampling(Sampling&&) noexcept;
  Sampling& operator=(Sampling&&) noexcept;
  ~Sampling();

  /// Waits for the step's rollouts, and returns them as a batch with rewards and advantages.
  /// Returns an empty batch if a stop is requested meanwhile. Throws if a role's actors are
  /// permanently dead, or if no prompt succeeds.
  ///
  /// A prompt whose results were lost from the object store is retried (guarantee R4). A prompt is
  /// dropped, counted in the metrics and replaced (guarantee R3) if:
  /// - its calls time out or throw,
  /// - its rollouts are too stale (guarantee R1), or
  /// - a reward is not finite (guarantee R6).
  ///
  /// Replacements are sampled in rounds. If the batch is not full after ten rounds, counting the
  /// first, it is returned with fewer groups. With `oversampling_factor`, the batch has the first
  /// prompts to finish, and the others go on for the next step's batch.
  Batch collect();

 private:
  friend class Run;
  explicit Sampling(std::unique_ptr<Collector> collector);

  std::unique_ptr<Collector> collector_;
};

}  // namespace rlrun::rl
