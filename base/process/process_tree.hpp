// Processes that need not be this one's children. They go by descriptor, since their ids may pass
// to others.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "base/os/fd.hpp"
#include "base/process/process_status.hpp"

namespace rlrun {

/// Becomes readable when the process ends. Empty if there is none, with the reason in errno.
Fd watch_process(pid_t pid);

/// A process and its descendants as they are now, but for the `spared`.
class ProcessTree {
 public:
  explicit ProcessTree(pid_t root, const std::set<pid_t>& spared = {});

  void signal(int number) const;
  /// Until all have ended.
  void wait(Duration limit) const;

 private:
  std::vector<Fd> processes_;
};

}  // namespace rlrun
