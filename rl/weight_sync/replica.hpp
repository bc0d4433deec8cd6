#pragma once

#include <rlrun/rl/weights.hpp>

namespace rlrun::rl {

/// An engine's copy of the weights that the built-in trainer publishes. It keeps the last version,
/// so that a delta gives the next, unless that version's delta shows that the trainer is on this
/// node.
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
