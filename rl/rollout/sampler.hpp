// The interface of an inference engine, in this process or behind a proxy.
#pragma once

#include <rlrun/async.hpp>

#include <functional>

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

/// A request to an inference engine for one completion.
struct Request {
  Tokens context{};
  std::int64_t max_tokens = 0;  ///< The most tokens to generate, which is at least 1.
  std::uint64_t seed = 0;
};

/// A thread-safe function that generates a turn for each request. It uses the given weights, or a
/// later version with the same `Weights::lineage` (guarantee R2).
using Sampler = std::function<std::vector<Turn>(const std::vector<Request>&, const Weights&)>;
/// A `Sampler` for coroutines. Its arguments must outlive the coroutine that it returns.
using AsyncSampler =
    std::function<Async<std::vector<Turn>>(const std::vector<Request>&, const Weights&)>;

/// Returns whether weights with the given `lineage` (a count of rollbacks to a checkpoint) and
/// `version` may serve a call that asks for `wanted`. They must be at least as new, with no
/// rollback in between.
inline bool suffices(long lineage, long version, const Weights& wanted) {
  return lineage == wanted.lineage && version >= wanted.version;
}

}  // namespace rlrun::rl
