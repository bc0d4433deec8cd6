// `roles.trainer.min_replicas`. A collective group has a fixed size, so a run that has lost a node
// replaces its trainers with a smaller group, and that with a larger one when there is room again.
#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/trainer.hpp>

#include <set>

namespace rlrun::rl {

class ElasticTrainers {
 public:
  /// `hired` is the full group, and `options` are its spawn options.
  ElasticTrainers(Config config, RunAssets assets, Options options, Group<Trainer> hired);

  [[nodiscard]] const Group<Trainer>& group() const { return group_; }
  /// Returns whether a node is gone that the cluster had when the group was spawned.
  [[nodiscard]] bool has_lost_node() const;
  /// Returns whether there is room for a larger group now.
  [[nodiscard]] bool can_grow() const;
  /// Ends the group, and spawns the largest that has room and that the model fits. If there is
  /// none, it spawns the smallest that the model fits, which waits for a node as any actor does.
  void regroup();

 private:
  /// Returns `count` ranks' resources if they are free within `limit`.
  [[nodiscard]] std::optional<PlacementGroup> room_for(std::size_t count, Duration limit) const;
  void end_group() const;

  Config config_;
  RunAssets assets_;
  Options options_;
  Group<Trainer> group_;
  /// The numbers of ranks that the model fits, in descending order.
  std::vector<std::size_t> sizes_;
  std::set<std::uint64_t> nodes_;
};

}  // namespace rlrun::rl
