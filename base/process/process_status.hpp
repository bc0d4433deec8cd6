// What /proc says about a process. This code depends only on the standard library.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace rlrun {

/// A process's state and parent, from /proc/PID/stat.
struct ProcessStatus {
  char state = 0;  ///< The state letter, as `ps` shows it.
  pid_t parent = 0;

  /// Returns whether a signal or a debugger has stopped the process.
  [[nodiscard]] bool is_stopped() const { return state == 'T' || state == 't'; }
};

/// Returns the process's state and parent, or nothing if it is gone or hidden from this user.
std::optional<ProcessStatus> status_of_process(pid_t pid);

/// Returns the process's title (its argv[0]), which daemons rewrite to show what they are doing.
/// Returns an empty string if the process is gone or hidden.
std::string title_of_process(pid_t pid);

/// Returns the ids of `root` and its descendants, each before its children.
std::vector<pid_t> list_tree(pid_t root);

/// Returns the ids of the process's threads.
std::vector<pid_t> list_threads(pid_t pid);

}  // namespace rlrun
