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
  /// Of the requests that wait for an engine's slots, the lowest goes first. It is the step that
  /// needs the completion.
  long priority = 0;
};

/// A thread-safe coroutine that generates one completion for each request. It uses the given
/// version of the weights, or a newer one if training has not been rolled back to a checkpoint in
/// between (guarantee R2). Its arguments must outlive it.
using AsyncSampler =
    std::function<Async<std::vector<Turn>>(const std::vector<Request>&, const Weights&)>;

/// A client of the run's inference engines.
struct EngineClient {
  /// Returns a sampler whose requests all go to one engine, which has their prefixes in its cache.
  std::function<AsyncSampler()> open{};
  /// Whether an engine batches only the requests of one call, rather than continuously.
  bool batches_by_call = false;
};

/// Returns whether the loaded weights may serve a request for the weights `wanted`. Their `version`
/// must be at least as new, and their `lineage` (the number of times that training was rolled back
/// to a checkpoint) must be the same.
inline bool suffices(long lineage, long version, const Weights& wanted) {
  return lineage == wanted.lineage && version >= wanted.version;
}

/// Records that the tokens that are appended to `turn` from now on are made by `version`.
inline void continue_with_version(Turn& turn, long version) {
  const std::int64_t count = std::ssize(turn.tokens);
  if (count == 0) turn.version = version;
  if (turn.version_at(count) != version) turn.version_changes.push_back({count, version});
}

}  // namespace rlrun::rl
