// The interface of an inference engine, in this process or behind a proxy.
#pragma once

#include <rlrun/async.hpp>

#include <functional>

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

/// A request to an inference engine for one completion.
struct Request {
  Tokens context{};
  std::int64_t max_tokens = 0;  ///< The maximum number of tokens to generate. It is at least 1.
  std::uint64_t seed = 0;
  // These two are the same for all requests of one call.
  double temperature = 1;  ///< 0 means greedy decoding.
  Truncation truncation{};
};

/// A thread-safe function that generates one completion for each request. It uses the given version
/// of the weights, or a newer one if training has not been rolled back to a checkpoint in between
/// (guarantee R2).
using Sampler = std::function<std::vector<Turn>(const std::vector<Request>&, const Weights&)>;
/// A `Sampler` for coroutines. Its arguments must outlive the coroutine that it returns.
using AsyncSampler =
    std::function<Async<std::vector<Turn>>(const std::vector<Request>&, const Weights&)>;

/// Returns whether the loaded weights may serve a request for the weights `wanted`. Their `version`
/// must be at least as new, and their `lineage` (the number of times that training was rolled back
/// to a checkpoint) must be the same.
inline bool suffices(long lineage, long version, const Weights& wanted) {
  return lineage == wanted.lineage && version >= wanted.version;
}

}  // namespace rlrun::rl
