// Keeps a shim's descendants from running, whoever sends them SIGCONT.
#pragma once

#include <sys/types.h>

#include <map>
#include <set>

namespace rlrun::node::shim {

/// It attaches to each thread as a debugger does. Where that is forbidden, it uses SIGSTOP, and a
/// process that is continued then runs until the next `freeze`.
class Freezer {
 public:
  /// May be called again, for what has started or has been continued since.
  void freeze();
  /// A thread that has yet to stop is let go by a later call.
  void thaw();
  /// Kills all that is frozen. The processes remain to be reaped.
  void kill();

  [[nodiscard]] bool is_frozen() const { return is_frozen_; }

 private:
  /// False if there was nothing new.
  bool freeze_once();

  bool is_frozen_ = false;
  std::map<pid_t, pid_t> traced_;  ///< Each thread, with its process.
  std::set<pid_t> stopped_;
};

}  // namespace rlrun::node::shim
