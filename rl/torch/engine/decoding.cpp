#include "rl/torch/engine/decoding.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/tensor.h>
#include <c10/core/InferenceMode.h>

#include <numeric>
#include <random>

#include "rl/torch/model/policy.hpp"

namespace rlrun::rl {
namespace {

struct Draws {
  at::Tensor tokens, logprobs;  ///< The sampled tokens and their log-probabilities, each [rows, 1].
};

/// Samples the next token of each sequence in the batch, by inverse CDF. `chances` holds one
/// uniform random number in [0, 1) per sequence.
Draws draw(const at::Tensor& logits, const Decoding& decoding, const std::vector<double>& chances) {
  if (decoding.temperature == 0) {
    const auto [logprobs, tokens] = logits.log_softmax(-1).max(-1, true);
    return {tokens, logprobs};
  }
  at::Tensor odds = (logits / decoding.temperature).softmax(-1);
  at::Tensor order;
  at::Tensor whole;  // The total probability before truncation.
  if (decoding.truncation.cuts()) {
    whole = odds.sum(-1, true, at::kDouble);
    std::tie(odds, order) = odds.sort(/*stable=*/std::optional(true), -1, /*descending=*/true);
    odds = truncated(odds, decoding.truncation);
  }
  // Sum in fp64: in fp32, a long cumulative sum would round the unlikely tokens away.
  const at::Tensor sums = odds.cumsum(-1, at::kDouble);
  const at::Tensor total = sums.slice(1, -1);
  const at::Tensor aims = at::tensor(chances, at::kDouble).to(sums.device()).unsqueeze(1) * total;
  const at::Tensor places =
      at::searchsorted(sums, aims, false, /*right=*/true).clamp_max(sums.size(1) - 1);
  // Normalize the log-probability over the whole vocabulary, as the trainer does.
  return {order.defined() ? order.gather(1, places) : places,
          (odds.gather(1, places) / (whole.defined() ? whole : total)).log()};
}

/// Returns the indices of the batch rows that are still generating. Rows from the end of the batch
/// fill the gaps left by finished ones, so that few rows of the KV cache have to move.
Indices rows_that_stay(const std::vector<bool>& ended) {
  Indices rows(ended.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (std::size_t row = rows.size(); row-- > 0;) {
    if (!ended[row]) continue;
    rows[row] = rows.back();
    rows.pop_back();
  }
  return rows;
}

}  // namespace

std::vector<Turn> generate(const Llama& model, const std::vector<Request>& requests,
                           const Decoding& decoding) {
  const c10::InferenceMode no_gradients;
  std::vector<Tokens> contexts;
  std::vector<std::mt19937_64> randoms;
  std::int64_t room = 0;
  for (const Request& request : requests) {
    contexts.push_back(request.context);
    randoms.emplace_back(request.seed);
    room = std::max(room, request.max_tokens);
  }
  const Packing prompts(contexts, model.device());
  KvCache cache(prompts, room);
  Indices ends(requests.size());
  std::ranges::transform(prompts.nodes, ends.begin(),
                         [](const Indices& row) { return row.back(); });
  at::Tensor logits = model.forward(prompts, ends, &cache);

  std::vector<Turn> turns(requests.size());
  Indices owners(requests.size());  // For each row of the batch, the index of its request.
  std::iota(owners.begin(), owners.end(), 0);
  for (;;) {
    if (cancelled()) throw Cancelled("nobody waits for these turns any more");
    std::vector<double> chances;
    for (const std::int64_t owner : owners)
      chances.push_back(std::uniform_real_distribution<double>()(randoms[owner]));
    const Draws drawn = draw(logits, decoding, chances);
    const at::Tensor tokens = drawn.tokens.cpu();
    const std::vector<float> logprobs = floats_of(drawn.logprobs);
    std::vector<bool> ended;
    for (std::size_t row = 0; row < owners.size(); ++row) {
      Turn& turn = turns[owners[row]];
      turn.tokens.push_back(static_cast<std::int32_t>(tokens.const_data_ptr<std::int64_t>()[row]));
      turn.logprobs.push_back(logprobs[row]);
      ended.push_back(std::ssize(turn.tokens) == requests[owners[row]].max_tokens ||
                      std::ranges::count(decoding.end_tokens, turn.tokens.back()) > 0);
    }
    const Indices staying = rows_that_stay(ended);
    if (staying.empty()) return turns;
    if (staying.size() < owners.size()) cache.keep(staying);
    Indices inputs;
    for (const Indices before = std::exchange(owners, {}); const std::int64_t row : staying) {
      owners.push_back(before[row]);
      inputs.push_back(turns[before[row]].tokens.back());
    }
    logits = model.forward(inputs, cache);
  }
}

}  // namespace rlrun::rl
