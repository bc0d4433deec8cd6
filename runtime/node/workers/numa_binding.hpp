// Puts a worker on the cores and the memory next to its GPUs.
#pragma once

#include <set>
#include <vector>

#include "placement/topology.hpp"

namespace rlrun::node {

/// Binds this thread for as long as it lasts, so that a process which it starts inherits that. It
/// keeps within the cores that the thread had, and does nothing if fewer than `cpus` would be left.
class NumaBinding {
 public:
  NumaBinding(const std::vector<placement::Gpu>& gpus, double cpus);
  NumaBinding(const NumaBinding&) = delete;
  ~NumaBinding();

 private:
  std::set<unsigned> before_;
  bool cores_bound_ = false;
  bool memory_bound_ = false;
};

}  // namespace rlrun::node
