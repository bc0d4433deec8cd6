// Suspends all descendants of the process that supervises a worker (the shim), and keeps them
// suspended even if they are sent SIGCONT.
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
  /// Sends SIGKILL to all descendant processes, which the caller must then reap. It does nothing
  /// unless this object is currently tracing at least one thread with ptrace.
  void kill();

  [[nodiscard]] bool is_frozen() const { return is_frozen_; }

 private:
  /// Walks the process tree once and suspends each descendant. Returns whether it found any thread
  /// or process that still had to be suspended.
  bool freeze_once();

  bool is_frozen_ = false;
  std::map<pid_t, pid_t> traced_;  ///< The traced threads, each mapped to its process.
  std::set<pid_t> stopped_;
};

}  // namespace rlrun::node::shim
