#include "rl/torch/policy.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>

#include <algorithm>

#include "rl/tokens.hpp"

namespace rlrun::rl {
namespace {

at::Tensor rows_of(const std::vector<std::int64_t>& tokens, std::size_t rows) {
  return at::tensor(tokens, at::kLong).view({static_cast<std::int64_t>(rows), -1});
}

std::int32_t choose(std::span<const float> logprobs, std::mt19937_64* random) {
  if (random == nullptr) {
    return static_cast<std::int32_t>(std::ranges::max_element(logprobs) - logprobs.begin());
  }
  double left = std::uniform_real_distribution<double>()(*random);
  std::size_t token = 0;
  for (; token + 1 < logprobs.size(); ++token) {
    left -= std::exp(logprobs[token]);
    if (left < 0) break;
  }
  return static_cast<std::int32_t>(token);
}

std::size_t length_of(const Episode& episode) {
  std::size_t length = 0;
  for (const Turn& turn : episode.turns) length += turn.tokens.size();
  return length;
}

void add_turns_to_equals(const Llama& model, const std::vector<Episode*>& episodes,
                         const Decoding& decoding) {
  KvCache cache{static_cast<std::int64_t>(length_of(*episodes.front())) + decoding.max_tokens};
  std::vector<std::int64_t> inputs;
  for (Episode* episode : episodes) {
    for (const Turn& turn : episode->turns)
      std::ranges::copy(turn.tokens, std::back_inserter(inputs));
    episode->turns.push_back({.from_policy = true, .version = decoding.version});
  }
  const auto goes_on = [](const Episode* episode) {
    const Tokens& tokens = episode->turns.back().tokens;
    return tokens.empty() || tokens.back() != kEndToken;
  };

  for (std::int64_t made = 0; made < decoding.max_tokens && std::ranges::any_of(episodes, goes_on);
       ++made) {
    const at::Tensor logits = model.forward(rows_of(inputs, episodes.size()), &cache).select(1, -1);
    const std::vector<float> logprobs = floats_of((logits / decoding.temperature).log_softmax(-1));
    // Finished rows go on with padding, so that the batch, and with it the rounding, stays the
    // same.
    inputs.assign(episodes.size(), kEndToken);
    for (std::size_t row = 0; row < episodes.size(); ++row) {
      if (!goes_on(episodes[row])) continue;
      const auto choices = std::span(logprobs).subspan(row * kVocabularySize, kVocabularySize);
      Turn& turn = episodes[row]->turns.back();
      inputs[row] = turn.tokens.emplace_back(choose(choices, decoding.random));
      turn.logprobs.push_back(choices[turn.tokens.back()]);
    }
  }
  for (Episode* episode : episodes) {
    episode->turns.back().text = decode(episode->turns.back().tokens);
    episode->truncated = episode->truncated || goes_on(episode);
  }
}

/// A row for each token that the policy made.
struct Choices {
  at::Tensor outputs;  ///< The model's, just before the token.
  at::Tensor tokens;
};

Choices choices_in(const Llama& model, const std::vector<const Episode*>& episodes) {
  std::size_t width = 0;
  for (const Episode* episode : episodes) width = std::max(width, length_of(*episode));

  // Padding is on the right, where causal attention never looks.
  std::vector<std::int64_t> tokens(episodes.size() * width, kEndToken);
  std::vector<std::int64_t> places;
  std::vector<std::int64_t> chosen;
  for (std::size_t row = 0; row < episodes.size(); ++row) {
    std::size_t column = 0;
    for (const Turn& turn : episodes[row]->turns) {
      if (turn.from_policy && column == 0) {
        throw Error("an episode must begin with a prompt, not with the policy's turn");
      }
      for (const std::int32_t token : turn.tokens) {
        if (turn.from_policy) {
          places.push_back(static_cast<std::int64_t>(row * (width - 1) + column - 1));
          chosen.push_back(token);
        }
        tokens[row * width + column++] = token;
      }
    }
  }
  const at::Tensor outputs = model.forward(rows_of(tokens, episodes.size()).slice(1, 0, -1));
  const auto beside = [&](const std::vector<std::int64_t>& indices) {
    return at::tensor(indices, at::kLong).to(outputs.device());
  };
  return {outputs.flatten(0, 1).index_select(0, beside(places)), beside(chosen).unsqueeze(1)};
}

}  // namespace

void add_turns(const Llama& model, const std::vector<Episode*>& episodes,
               const Decoding& decoding) {
  const c10::NoGradGuard no_gradients;
  std::map<std::size_t, std::vector<Episode*>> by_length;
  for (Episode* episode : episodes) by_length[length_of(*episode)].push_back(episode);
  for (const auto& [length, equals] : by_length) add_turns_to_equals(model, equals, decoding);
}

at::Tensor policy_logprobs(const Llama& model, const std::vector<const Episode*>& episodes,
                           double temperature) {
  const auto [logits, tokens] = choices_in(model, episodes);
  return (logits / temperature).log_softmax(-1).gather(1, tokens).squeeze(1);
}

at::Tensor critic_values(const Llama& critic, const std::vector<const Episode*>& episodes) {
  return choices_in(critic, episodes).outputs.squeeze(1);
}

at::Tensor tensor_of(const std::vector<float>& values) { return at::tensor(values, at::kFloat); }

std::vector<float> floats_of(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  return {plain.const_data_ptr<float>(), plain.const_data_ptr<float>() + plain.numel()};
}

}  // namespace rlrun::rl
