#include "rl/torch/model/policy.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>

#include <unordered_map>

#include "rl/torch/model/recompute.hpp"

namespace rlrun::rl {
namespace {

/// The tokens that the policy generated, with the hidden states that predict them.
struct Choices {
  /// The model's hidden states at the positions that predict a generated token. Episodes that share
  /// a prefix share its hidden states.
  at::Tensor states;
  /// For each generated token, the index of the hidden state that predicts it, and its token id.
  at::Tensor rows, tokens;
};

Choices choices_in(const Llama& model, const std::vector<const Episode*>& episodes) {
  std::vector<Tokens> inputs;
  std::vector<Indices> columns;
  Indices chosen;
  for (const Episode* episode : episodes) {
    Tokens all;
    Indices own;
    for (const Turn& turn : episode->turns) {
      for (const std::int32_t token : turn.tokens) {
        if (turn.from_policy) {
          if (all.empty())
            throw Error("an episode must begin with a prompt, not with the policy's turn");
          own.push_back(std::ssize(all) - 1);
          chosen.push_back(token);
        }
        all.push_back(token);
      }
    }
    if (own.empty()) continue;
    all.resize(own.back() + 1);
    inputs.push_back(std::move(all));
    columns.push_back(std::move(own));
  }
  const Packing packing(inputs, model.device());
  std::unordered_map<std::int64_t, std::int64_t> row_of_node;
  Indices wanted;
  Indices rows;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    for (const std::int64_t column : columns[index]) {
      const auto [entry, is_new] = row_of_node.emplace(packing.nodes[index][column], wanted.size());
      if (is_new) wanted.push_back(entry->first);
      rows.push_back(entry->second);
    }
  }
  return {model.states_at(packing, wanted), tensor_on(model.device(), rows),
          tensor_on(model.device(), chosen)};
}

/// Returns, for each row of log-probabilities, the log of the total probability of the tokens that
/// truncated sampling keeps.
at::Tensor log_mass_kept(const at::Tensor& logprobs, const Truncation& truncation) {
  const std::int64_t size = logprobs.size(1);
  const std::int64_t most = truncation.top_k > 0 ? std::min(truncation.top_k, size) : size;
  std::vector<at::Tensor> masses;
  for (const at::Tensor& rows : logprobs.split(std::max<std::int64_t>((1 << 24) / size, 1))) {
    // Try the 1024 most likely tokens first: they usually have all that is kept, and sorting the
    // whole vocabulary is slow.
    for (std::int64_t count = std::min<std::int64_t>(most, 1024);; count = most) {
      const at::Tensor odds = std::get<0>(rows.topk(count)).exp();
      const bool has_all =
          truncation.min_p > 0 || truncation.top_k > 0
              ? odds.select(1, -1).lt(odds.select(1, 0) * truncation.min_p).all().item<bool>()
              : odds.sum(-1).min().item<double>() >= truncation.top_p;
      if (count < most && !has_all) continue;
      masses.push_back(truncated(odds, truncation).sum(-1).log());
      break;
    }
  }
  return at::cat(masses);
}

}  // namespace

at::Tensor truncated(at::Tensor odds, const Truncation& truncation) {
  at::Tensor nucleus = odds.new_full({1}, truncation.top_p);
  if (truncation.top_k > 0 || truncation.min_p > 0) {
    odds = odds.masked_fill(odds < odds.slice(1, 0, 1) * truncation.min_p, 0);
    if (truncation.top_k > 0) odds.slice(1, truncation.top_k).zero_();
    nucleus = nucleus * odds.sum(-1, true);
  }
  return truncation.top_p < 1 ? odds.masked_fill(odds.cumsum(-1) - odds >= nucleus, 0) : odds;
}

at::Tensor policy_logprobs(const Llama& model, const std::vector<const Episode*>& episodes,
                           double temperature) {
  return logprobs_and_masses(model, episodes, temperature, {}).select(1, 0);
}

at::Tensor logprobs_and_masses(const Llama& model, const std::vector<const Episode*>& episodes,
                               double temperature, const Truncation& truncation,
                               bool with_entropy) {
  const auto logprobs_of = [=](const Llama& head, const Choices& some) {
    const at::Tensor logits = head.outputs_of(some.states);
    const at::Tensor all = (temperature == 1 ? logits : logits / temperature).log_softmax(-1);
    const at::Tensor chosen = all.flatten().gather(0, some.rows * all.size(1) + some.tokens);
    const at::Tensor masses = truncation.cuts()
                                  ? log_mass_kept(all.detach(), truncation).gather(0, some.rows)
                                  : chosen.new_zeros(chosen.sizes());
    if (!with_entropy) return at::stack({chosen, masses}, 1);
    return at::stack({chosen, masses, all.exp().mul(all).sum(-1).neg().gather(0, some.rows)}, 1);
  };
  const Choices choices = choices_in(model, episodes);
  const std::int64_t most =
      std::max<std::int64_t>(model.limits.logits / model.shape().vocabulary_size, 1);
  if (choices.states.size(0) <= most) return logprobs_of(model, choices);

  // Work in chunks with activation checkpointing, so that only one chunk's logits exist at a time.
  const auto copy = std::make_shared<const Llama>(model);
  const std::vector<at::Tensor> tokens = choices.tokens.split(most);
  std::vector<at::Tensor> pieces;
  for (const at::Tensor& states : choices.states.index_select(0, choices.rows).split(most)) {
    pieces.push_back(recomputed(
        [=, own = tokens[pieces.size()]](const at::Tensor& input) {
          return logprobs_of(*copy, {input, at::arange(own.numel(), own.options()), own});
        },
        states));
  }
  return at::cat(pieces);
}

at::Tensor critic_values(const Llama& critic, const std::vector<const Episode*>& episodes) {
  const Choices choices = choices_in(critic, episodes);
  return critic.outputs_of(choices.states).squeeze(1).gather(0, choices.rows);
}

at::Tensor tensor_of(const std::vector<float>& values) { return at::tensor(values, at::kFloat); }

std::vector<float> floats_of(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  return {plain.const_data_ptr<float>(), plain.const_data_ptr<float>() + plain.numel()};
}

}  // namespace rlrun::rl
