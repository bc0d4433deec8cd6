#include "base/process/process_tree.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"

namespace rlrun {

Fd watch_process(pid_t pid) { return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

ProcessTree::ProcessTree(pid_t root, const std::set<pid_t>& spared) {
  for (const pid_t pid : list_tree(root)) {
    if (Fd process = watch_process(pid); process && !spared.contains(pid)) {
      processes_.push_back(std::move(process));
    }
  }
}

void ProcessTree::signal(int number) const {
  for (const Fd& process : processes_) {
    syscall(SYS_pidfd_send_signal, process.get(), number, nullptr, 0);
  }
}

void ProcessTree::wait(Duration limit) const {
  const TimePoint deadline = deadline_after(limit);
  for (const Fd& process : processes_) {
    wait_readable(process.get(), std::max(deadline - steady_now(), Duration::zero()));
  }
}

}  // namespace rlrun
