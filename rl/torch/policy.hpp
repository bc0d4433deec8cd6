// A model as a policy: it makes episodes, and says how likely given ones are.
#pragma once

#include <rlrun/rl/data.hpp>

#include <random>

#include "rl/torch/llama.hpp"

namespace rlrun::rl {

struct Decoding {
  std::int64_t max_tokens = 0;
  double temperature = 1;
  std::mt19937_64* random = nullptr;  ///< Without it, each token is the most likely one.
  long version = 0;                   ///< Of the weights, for the turns.
};

/// Adds the policy's turn to each episode. Those of one length are one batch.
void add_turns(const Llama& model, const std::vector<Episode*>& episodes, const Decoding& decoding);

/// Of every token that the policy made, episode after episode, as one row. It has a gradient if the
/// model does.
at::Tensor policy_logprobs(const Llama& model, const std::vector<const Episode*>& episodes,
                           double temperature);
/// Likewise, of the state before each of those tokens.
at::Tensor critic_values(const Llama& critic, const std::vector<const Episode*>& episodes);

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
