// Sends signals to, and waits for, processes that need not be children of this process. Each is
// tracked by a pidfd, since a pid may be reused.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "base/os/fd.hpp"
#include "base/process/process_status.hpp"

namespace rlrun {

/// Returns a pidfd, which becomes readable when the process ends. If there is no such process, it
/// returns an empty `Fd`, with the reason in errno.
Fd watch_process(pid_t pid);

/// A snapshot of a process and its descendants, leaving out the pids in `spared`.
class ProcessTree {
 public:
  explicit ProcessTree(pid_t root, const std::set<pid_t>& spared = {});

  void signal(int number) const;
  /// Waits until all the processes have ended, for at most `limit`.
  void wait(Duration limit) const;

 private:
  std::vector<Fd> processes_;
};

}  // namespace rlrun
