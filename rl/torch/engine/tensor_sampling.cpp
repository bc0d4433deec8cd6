#include "rl/torch/engine/tensor_sampling.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/tensor.h>

#include "rl/torch/model/policy.hpp"

namespace rlrun::rl {
namespace {

/// Returns a token for each row of `logits`, and its log-probability. Both are [rows, 1].
std::pair<at::Tensor, at::Tensor> choose(const at::Tensor& logits, const Draw& settings,
                                         const std::vector<double>& chances) {
  if (settings.temperature == 0) {
    const auto [logprobs, tokens] = logits.log_softmax(-1).max(-1, true);
    return {tokens, logprobs};
  }
  at::Tensor odds = (logits / settings.temperature).softmax(-1);
  const at::Tensor whole = odds.sum(-1, true, at::kDouble);
  at::Tensor order;
  if (settings.truncation.cuts()) {
    std::tie(odds, order) = odds.sort(/*stable=*/std::optional(true), -1, /*descending=*/true);
    odds = truncated(odds, settings.truncation);
  }
  // Sum in fp64: in fp32, a long cumulative sum would round the unlikely tokens away.
  const at::Tensor sums = odds.cumsum(-1, at::kDouble);
  const at::Tensor aims =
      at::tensor(chances, at::kDouble).to(sums.device()).unsqueeze(1) * sums.slice(1, -1);
  const at::Tensor places =
      at::searchsorted(sums, aims, false, /*right=*/true).clamp_max(sums.size(1) - 1);
  return {order.defined() ? order.gather(1, places) : places,
          (odds.gather(1, places) / whole).log()};
}

}  // namespace

void sample_tokens(const at::Tensor& logits, std::span<Draw> draws) {
  std::map<std::tuple<double, double, std::int64_t, double>, std::vector<Draw*>> by_settings;
  for (Draw& draw : draws) {
    const auto& [top_p, top_k, min_p] = draw.truncation;
    by_settings[{draw.temperature, top_p, top_k, min_p}].push_back(&draw);
  }
  for (const auto& [settings, alike] : by_settings) {
    Indices outputs;
    std::vector<double> chances;
    for (const Draw* draw : alike) {
      outputs.push_back(draw->output);
      chances.push_back(draw->chance);
    }
    const auto [chosen, logprobs] =
        choose(logits.index_select(0, tensor_on(logits.device(), outputs)), *alike[0], chances);
    const at::Tensor tokens = chosen.to(at::kCPU, at::kInt);
    for (std::size_t index = 0; const float logprob : floats_of(logprobs)) {
      alike[index]->token = tokens.const_data_ptr<std::int32_t>()[index];
      alike[index++]->logprob = logprob;
    }
  }
}

}  // namespace rlrun::rl
