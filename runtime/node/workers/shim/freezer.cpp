#include "runtime/node/workers/shim/freezer.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "base/process/process_status.hpp"

namespace rlrun::node::shim {

void Freezer::freeze() {
  is_frozen_ = true;
  while (freeze_once()) continue;
}

bool Freezer::freeze_once() {
  bool found = false;
  for (const pid_t process : list_tree(getpid())) {
    if (process == getpid()) continue;
    for (const pid_t thread : list_threads(process)) {
      if (traced_.contains(thread)) continue;
      if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0) {
        ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
        found |= traced_.emplace(thread, process).second;
      } else {
        ::kill(process, SIGSTOP);
        found |= stopped_.insert(process).second;
      }
    }
  }
  return found;
}

void Freezer::thaw() {
  is_frozen_ = false;
  std::erase_if(traced_, [](const auto& entry) {
    return ptrace(PTRACE_DETACH, entry.first, nullptr, nullptr) == 0 ||
           !status_of_process(entry.first);
  });
  if (stopped_.empty()) return;
  // Signal only current descendants: the pids of those that have exited may have been reused.
  for (const pid_t process : list_tree(getpid())) {
    if (stopped_.contains(process)) ::kill(process, SIGCONT);
  }
  stopped_.clear();
}

void Freezer::kill() {
  if (traced_.empty()) return;
  for (const pid_t process : list_tree(getpid())) {
    if (process != getpid()) ::kill(process, SIGKILL);
  }
  // Reap each process's traced threads other than its main thread. Until their tracer has done so,
  // the process itself cannot be reaped.
  for (const auto& [thread, process] : std::exchange(traced_, {})) {
    siginfo_t ended{};
    while (thread != process && waitid(P_PID, thread, &ended, WEXITED | __WALL) == 0) continue;
  }
}

}  // namespace rlrun::node::shim
