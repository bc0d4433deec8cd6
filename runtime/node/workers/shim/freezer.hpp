// Keeps a shim's descendant processes from running, even if they are sent SIGCONT.
#pragma once

#include <sys/types.h>

#include <map>
#include <set>

namespace rlrun::node::shim {

/// A freezer for this process's descendants, which attaches to each thread with ptrace. Where
/// ptrace is forbidden it uses SIGSTOP, and a process that gets SIGCONT then runs until the next
/// `freeze`.
class Freezer {
 public:
  /// Freezes all descendants. Call it again to catch those started or continued since.
  void freeze();
  /// Resumes the descendants. ptrace cannot detach from a thread that has not stopped yet, so such
  /// a thread is resumed by a later call.
  void thaw();
  /// Kills all descendants if any thread is attached with ptrace, and otherwise does nothing. The
  /// caller must still reap the processes.
  void kill();

  [[nodiscard]] bool is_frozen() const { return is_frozen_; }

 private:
  /// Makes one pass over the tree. Returns false if it found nothing new to freeze.
  bool freeze_once();

  bool is_frozen_ = false;
  std::map<pid_t, pid_t> traced_;  ///< The traced threads, each mapped to its process.
  std::set<pid_t> stopped_;
};

}  // namespace rlrun::node::shim
