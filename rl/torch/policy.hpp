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
};

/// One episode for each of `prompts`, which must be equally long.
std::vector<Episode> generate(const Llama& model, const std::vector<std::string>& prompts,
                              const Decoding& decoding);

/// Of every token that the policy made, episode after episode, as one row. It has a gradient if the
/// model does.
at::Tensor policy_logprobs(const Llama& model, const std::vector<const Episode*>& episodes,
                           double temperature);

std::vector<const Episode*> pointers_to(const std::vector<Episode>& episodes);
at::Tensor tensor_of(const std::vector<float>& values);

}  // namespace rlrun::rl
