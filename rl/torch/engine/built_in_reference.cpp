#include <rlrun/rl/rollout.hpp>

#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/policy.hpp"

namespace rlrun::rl {

struct Reference::State {
  Llama model;
  double temperature;
  TrainerConfig limits;  ///< Only its limits on a micro-batch's size are used.
};

Reference::Reference(const Config& config) {
  const Device device(config.model, config.roles.reference);
  const at::Tensor base =
      load_array(config.base, at::kFloat, llama_size(config.model), device.options);
  state_ = std::make_unique<State>(
      State{{config.model, base}, config.sampling.temperature, config.trainer});
}

Reference::~Reference() = default;

Logprobs Reference::logprobs(const Samples& samples) const {
  std::vector<const Episode*> episodes = pointers_to(samples.episodes);
  std::erase_if(episodes, [](const Episode* episode) { return episode->policy_tokens() == 0; });
  std::vector<float> all;
  for (std::span<const Episode* const> left = episodes; !left.empty();) {
    const auto some = left.first(
        rows_that_fit(left, state_->limits.micro_batch_size, state_->limits.micro_batch_tokens,
                      [](const Episode* episode) { return length_of(*episode); }));
    std::ranges::copy(
        floats_of(policy_logprobs(state_->model, {some.begin(), some.end()}, state_->temperature)),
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
