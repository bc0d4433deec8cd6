// How well the policy's most likely answers do on held-out prompts.
#pragma once

#include <rlrun/rl/trainer.hpp>

#include <functional>

#include "rl/tracking/run_folder.hpp"

namespace rlrun::rl {

using Judge = std::function<Ref<std::vector<double>>(const Samples&)>;

struct Evaluation {
  const Config& config;
  const RunFolder& folder;  ///< It is told of the prompts that fail.
  const Judge& judge;       ///< Without one, it is `ExactMatch`.
  const Session* session;   ///< With one, a request to stop makes `run` throw `Cancelled`.

  /// The figures for metrics.jsonl. A prompt that cannot be answered or judged counts as 0, or as
  /// the lowest reward of the others if that is less (R9).
  [[nodiscard]] Metrics run(const std::vector<Prompt>& prompts,
                            const Group<Trainer>& trainers) const;
};

}  // namespace rlrun::rl
