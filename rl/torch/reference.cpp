#include <rlrun/rl/rollout.hpp>

#include "rl/torch/device.hpp"
#include "rl/torch/policy.hpp"

namespace rlrun::rl {

struct Reference::State {
  Llama model;
  double temperature;
};

Reference::Reference(const Config& config) {
  const Device device(config.model, config.roles.reference);
  const at::Tensor base =
      load_array(config.base, at::kFloat, llama_size(config.model), device.options);
  state_ = std::make_unique<State>(State{{config.model, base}, config.sampling.temperature});
}

Reference::~Reference() = default;

Logprobs Reference::logprobs(const Samples& samples) const {
  if (std::ranges::none_of(samples.episodes, &Episode::policy_tokens)) {
    return Logprobs(samples.episodes.size());
  }
  const std::vector<float> all =
      floats_of(policy_logprobs(state_->model, pointers_to(samples.episodes), state_->temperature));
  Logprobs rows;
  const float* next = all.data();
  for (const Episode& episode : samples.episodes) {
    next += rows.emplace_back(next, next + episode.policy_tokens()).size();
  }
  return rows;
}

}  // namespace rlrun::rl
