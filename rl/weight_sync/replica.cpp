#include "rl/weight_sync/replica.hpp"

#include <rlrun/cluster.hpp>

#include <fmt/format.h>

#include "base/log.hpp"
#include "rl/model/array_files.hpp"
#include "rl/model/model_files.hpp"
#include "rl/weight_sync/delta.hpp"

namespace rlrun::rl {

Buckets Replica::fetch(const Weights& weights) {
  if (!weights.folder.empty()) return read_array(weights.folder / kModelFile).array;
  Buckets buckets = by_delta(weights).value_or(weights.buckets);
  const bool is_beside_trainer = weights.delta && weights.delta->node == self().node.id;
  const bool may_take_delta = weights.bf16 && !is_beside_trainer;
  last_ = {weights.version, weights.lineage, may_take_delta ? buckets : Buckets()};
  return buckets;
}

std::optional<Buckets> Replica::by_delta(const Weights& weights) const {
  const std::optional<WeightsDelta>& delta = weights.delta;
  if (!delta || delta->node == self().node.id || last_.buckets.empty() ||
      last_.lineage != weights.lineage || last_.version != delta->base_version)
    return std::nullopt;
  std::string cause = "its checksum differs";
  try {
    if (auto buckets = patched(last_.buckets, *delta)) return buckets;
  } catch (const ObjectLost& error) {
    cause = error.what();
  }
  report(fmt::format("version {} of the weights is fetched whole, since its delta failed: {}",
                     weights.version, cause));
  return std::nullopt;
}

}  // namespace rlrun::rl
