// Evaluation of the policy's greedy completions on held-out prompts.
#pragma once

#include <rlrun/rl/trainer.hpp>

#include <functional>

#include "rl/tracking/run_folder.hpp"

namespace rlrun::rl {

using Judge = std::function<Ref<std::vector<double>>(const Samples&)>;

/// One evaluation pass: the trainers decode the prompts, and `judge` scores the completions.
struct Evaluation {
  const Config& config;
  const RunFolder& folder;  ///< The folder whose event log gets the prompts that fail.
  const Judge& judge;       ///< The reward function. If it is empty, `ExactMatch` is used.
  const Session* session;   ///< If not null, a stop request makes `run` throw `Cancelled`.

  /// Returns the evaluation's metrics. A prompt that cannot be completed or scored counts as 0, or
  /// as the lowest reward of the others if that is less (R9).
  [[nodiscard]] Metrics run(const std::vector<Prompt>& prompts,
                            const Group<Trainer>& trainers) const;
};

}  // namespace rlrun::rl
