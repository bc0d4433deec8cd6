// Binds a worker to the cores and the NUMA memory node closest to its GPUs.
#pragma once

#include <set>
#include <vector>

#include "placement/topology.hpp"

namespace rlrun::node {

/// A scoped CPU affinity and memory policy for the calling thread, which a process started in the
/// scope inherits. It stays within the thread's previous affinity, and does nothing if fewer than
/// `cpus` cores would be left.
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
