// Computes per-token log-probabilities and values of given episodes (teacher forcing).
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

/// The models that a trainer updates.
struct Models {
  Llama policy;
  std::optional<Llama> critic{};  ///< The value model, which only PPO has.
};

/// Returns the log-probability of every token that the policy generated, episode after episode, as
/// a 1-D tensor. It has a gradient if the model does.
at::Tensor policy_logprobs(const Llama& model, const std::vector<const Episode*>& episodes,
                           double temperature);
/// Returns a tensor with a row for each generated token. Column 0 is the token's log-probability.
/// Column 1 is the log of the total probability that `truncation` keeps at that position, and has
/// no gradient. With `with_entropy`, column 2 is the entropy there.
at::Tensor logprobs_and_masses(const Llama& model, const std::vector<const Episode*>& episodes,
                               double temperature, const Truncation& truncation,
                               bool with_entropy = false);
/// Returns rows of descending probabilities, with 0 for the tokens that `truncation` does not keep.
at::Tensor truncated(at::Tensor odds, const Truncation& truncation);
/// Returns the critic's value of the state before each generated token, in the order of
/// `policy_logprobs`.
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
