// Binds a worker to the cores and the NUMA memory node closest to its GPUs.
#pragma once

#include <set>
#include <vector>

#include "placement/topology.hpp"

namespace rlrun::node {

/// A scope guard that binds the calling thread to the cores and memory nearest to `gpus`, so that a
/// process started in the scope inherits the binding. It uses only cores in the thread's previous
/// affinity, and does nothing if that leaves fewer than `cpus` cores.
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
