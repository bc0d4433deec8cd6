#include "rl/torch/engine/built_in_reference.hpp"

#include "rl/torch/model/policy.hpp"

namespace rlrun::rl {

Logprobs BuiltInReference::logprobs(const Samples& samples) const {
  std::vector<const Episode*> episodes = pointers_to(samples.episodes);
  std::erase_if(episodes, [](const Episode* episode) { return episode->policy_tokens() == 0; });
  std::vector<float> all;
  for (std::span<const Episode* const> left = episodes; !left.empty();) {
    const auto some =
        left.first(rows_that_fit(left, micro_batch_size_, micro_batch_tokens_,
                                 [](const Episode* episode) { return length_of(*episode); }));
    std::ranges::copy(floats_of(policy_logprobs(model_, {some.begin(), some.end()}, temperature_)),
                      std::back_inserter(all));
    left = left.subspan(some.size());
  }
  Logprobs rows;
  const float* next = all.data();
  for (const Episode& episode : samples.episodes) {
    next += rows.emplace_back(next, next + episode.policy_tokens()).size();
  }
  return rows;
}

}  // namespace rlrun::rl
