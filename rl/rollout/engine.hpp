#pragma once

#include <rlrun/rl/rollout.hpp>

#include "rl/rollout/turns.hpp"

namespace rlrun::rl {

/// The inference engine of a rollout actor: a tokenizer, and a generator that runs the model in
/// this process or asks external servers. It is thread-safe.
class Engine {
 public:
  Engine(TurnSettings settings, std::int64_t group_size, std::unique_ptr<const Tokenizer> tokenizer,
         Generator generator)
      : settings_(std::move(settings)),
        group_size_(group_size),
        tokenizer_(std::move(tokenizer)),
        generator_(std::move(generator)) {}

  /// Generates one completion for each prompt, as one batch.
  [[nodiscard]] std::vector<Episode> answer_all(const std::vector<Prompt>& prompts,
                                                const Weights& weights, std::uint64_t seed) const;
  /// Samples one group, by running `play` for each episode on a thread of its own.
  [[nodiscard]] Samples play_group(const Prompt& prompt, const Weights& weights,
                                   const std::function<void(Dialogue&)>& play) const;

 private:
  TurnSettings settings_;
  std::int64_t group_size_;
  std::unique_ptr<const Tokenizer> tokenizer_;
  Generator generator_;
};

}  // namespace rlrun::rl
