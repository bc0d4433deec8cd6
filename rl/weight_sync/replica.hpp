#pragma once

#include <rlrun/rl/weights.hpp>

namespace rlrun::rl {

/// An engine's copy of the weights that the built-in trainer publishes. On another node than the
/// trainer's it keeps the last version, so that a delta gives the next.
class Replica {
 public:
  /// Returns the buckets of `weights`. They are the trainer's own if this copy is behind, or if the
  /// checksum of its result differs.
  Buckets fetch(const Weights& weights);

 private:
  [[nodiscard]] std::optional<Buckets> by_delta(const Weights& weights) const;

  Weights last_;
};

}  // namespace rlrun::rl
