// A model as it judges given episodes.
#pragma once

#include <rlrun/rl/data.hpp>

#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

struct Models {
  Llama policy;
  std::optional<Llama> critic{};  ///< For PPO.
};

/// Of every token that the policy made, episode after episode, as one row. It has a gradient if the
/// model does.
at::Tensor policy_logprobs(const Llama& model, const std::vector<const Episode*>& episodes,
                           double temperature);
/// The same in a first column. The second has the log of the mass that `top_p` keeps of the
/// distribution from which that token came, and no gradient.
at::Tensor logprobs_and_masses(const Llama& model, const std::vector<const Episode*>& episodes,
                               double temperature, double top_p);
/// Likewise, of the state before each of those tokens.
at::Tensor critic_values(const Llama& critic, const std::vector<const Episode*>& episodes);

inline std::int64_t length_of(const Episode& episode) {
  std::int64_t length = 0;
  for (const Turn& turn : episode.turns) length += std::ssize(turn.tokens);
  return length;
}

template <class Episodes>
auto pointers_to(Episodes& episodes) {
  std::vector<decltype(episodes.data())> pointers;
  pointers.reserve(episodes.size());
  for (auto& episode : episodes) pointers.push_back(&episode);
  return pointers;
}

at::Tensor tensor_of(const std::vector<float>& values);
std::vector<float> floats_of(const at::Tensor& tensor);

}  // namespace rlrun::rl
