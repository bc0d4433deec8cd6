// What /proc says about a process. It needs no library but the standard one.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace rlrun {

struct ProcessStatus {
  char state = 0;  ///< As `ps` shows it.
  pid_t parent = 0;

  /// By a signal, or by a debugger.
  [[nodiscard]] bool is_stopped() const { return state == 'T' || state == 't'; }
};

/// Nothing if the process is gone, or hidden.
std::optional<ProcessStatus> status_of_process(pid_t pid);

/// Its first argument, in which daemons say what they are doing. Empty if it is gone, or hidden.
std::string title_of_process(pid_t pid);

/// The ids of a process and of its descendants, each before its children.
std::vector<pid_t> list_tree(pid_t root);

/// The ids of its threads.
std::vector<pid_t> list_threads(pid_t pid);

}  // namespace rlrun
