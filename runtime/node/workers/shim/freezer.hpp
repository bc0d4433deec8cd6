// Keeps a shim's descendant processes from running, even if they are sent SIGCONT.
#pragma once

#include <sys/types.h>

#include <map>
#include <set>

namespace rlrun::node::shim {

/// Suspends this process's descendants by attaching to each of their threads with ptrace. Where
/// ptrace is forbidden, it uses SIGSTOP instead. In that case, a process that receives SIGCONT runs
/// until the next call to `freeze`.
class Freezer {
 public:
  /// Suspends all descendant processes. Call it again to suspend any that have started or resumed
  /// since.
  void freeze();
  /// Resumes the suspended descendant processes. ptrace cannot detach from a thread that has not
  /// stopped yet, so such a thread is resumed only by a later call to `thaw`.
  void thaw();
  /// Kills all descendants if any thread is attached with ptrace, and otherwise does nothing. The
  /// caller must still reap the processes.
  void kill();

  [[nodiscard]] bool is_frozen() const { return is_frozen_; }

 private:
  /// Makes one pass over the process tree, suspending each descendant. Returns false if it found no
  /// new thread or process to suspend.
  bool freeze_once();

  bool is_frozen_ = false;
  std::map<pid_t, pid_t> traced_;  ///< The traced threads, each mapped to its process.
  std::set<pid_t> stopped_;
};

}  // namespace rlrun::node::shim
