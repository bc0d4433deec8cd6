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

}  // namespace

std::vector<Episode> generate(const Llama& model, const std::vector<std::string>& prompts,
                              const Decoding& decoding) {
  const c10::NoGradGuard no_gradients;
  std::vector<Episode> episodes;
  std::vector<std::int64_t> inputs;
  for (const std::string& text : prompts) {
    const Tokens tokens = encode_prompt(text);
    inputs.insert(inputs.end(), tokens.begin(), tokens.end());
    episodes.push_back({{{.text = text, .tokens = tokens}, {.from_policy = true}}, true});
  }
  KvCache cache{std::ssize(episodes.at(0).turns[0].tokens) + decoding.max_tokens};
  for (std::int64_t made = 0;
       made < decoding.max_tokens && std::ranges::any_of(episodes, &Episode::truncated); ++made) {
    const at::Tensor logits = model.forward(rows_of(inputs, episodes.size()), &cache).select(1, -1);
    const at::Tensor logprobs = (logits / decoding.temperature).log_softmax(-1).contiguous();
    // Finished rows go on with padding, so that the batch, and with it the rounding, stays the
    // same.
    inputs.assign(episodes.size(), kEndToken);
    for (std::size_t row = 0; row < episodes.size(); ++row) {
      if (!episodes[row].truncated) continue;
      const std::span choices(logprobs.const_data_ptr<float>() + row * kVocabularySize,
                              kVocabularySize);
      const std::int32_t token = choose(choices, decoding.random);
      episodes[row].turns[1].tokens.push_back(token);
      episodes[row].turns[1].logprobs.push_back(choices[token]);
      episodes[row].truncated = token != kEndToken;
      inputs[row] = token;
    }
  }
  for (Episode& episode : episodes) episode.turns[1].text = decode(episode.turns[1].tokens);
  return episodes;
}

at::Tensor policy_logprobs(const Llama& model, const std::vector<const Episode*>& episodes,
                           double temperature) {
  std::size_t width = 0;
  for (const Episode* episode : episodes) {
    std::size_t length = 0;
    for (const Turn& turn : episode->turns) length += turn.tokens.size();
    width = std::max(width, length);
  }
  // Padding is on the right, where causal attention never looks.
  std::vector<std::int64_t> tokens(episodes.size() * width, kEndToken);
  std::vector<std::int64_t> picks;
  for (std::size_t row = 0; row < episodes.size(); ++row) {
    std::size_t column = 0;
    for (const Turn& turn : episodes[row]->turns) {
      if (turn.from_policy && column == 0) {
        throw Error("an episode must begin with a prompt, not with the policy's turn");
      }
      for (const std::int32_t token : turn.tokens) {
        if (turn.from_policy) {
          picks.push_back(
              static_cast<std::int64_t>(row * (width - 1) + column - 1) * kVocabularySize + token);
        }
        tokens[row * width + column++] = token;
      }
    }
  }
  const at::Tensor logits = model.forward(rows_of(tokens, episodes.size()).slice(1, 0, -1));
  return (logits / temperature)
      .log_softmax(-1)
      .flatten()
      .index_select(0, at::tensor(picks, at::kLong));
}

std::vector<const Episode*> pointers_to(const std::vector<Episode>& episodes) {
  std::vector<const Episode*> pointers;
  pointers.reserve(episodes.size());
  for (const Episode& episode : episodes) pointers.push_back(&episode);
  return pointers;
}

at::Tensor tensor_of(const std::vector<float>& values) { return at::tensor(values, at::kFloat); }

}  // namespace rlrun::rl
