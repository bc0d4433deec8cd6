// Runs the user's own Ray as services, one on each node.
#pragma once

#include <rlrun/rlrun.hpp>

#include "base/os/environment.hpp"

namespace rlrun::ray {

/// A Ray cluster with all the resources of this cluster's nodes. Its head is on this node. Ray's
/// other nodes are restarted when they die. It ends with the session.
class RayCluster {
 public:
  /// Starts Ray with the command `ray`, and waits until it runs on every node.
  explicit RayCluster(const std::string& ray);

  /// The variables with which a program joins this Ray.
  [[nodiscard]] const Environment& variables() const { return variables_; }
  /// A ref that fails when Ray's head has died.
  [[nodiscard]] const Ref<void>& head_ended() const { return ends_.front(); }

 private:
  Service start(const std::string& ray, const Node& node, std::size_t index,
                const std::vector<std::string>& flags);
  /// Waits until `count` more nodes have started.
  void await(std::size_t count);

  std::string name_;
  Channel<int> started_ = channel<int>({.capacity = 1U << 16U});
  Environment variables_;
  std::vector<Ref<void>> ends_;
};

}  // namespace rlrun::ray
