#include "base/process/descendants.hpp"

#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "base/text.hpp"

namespace rlrun {

std::set<pid_t> list_children() {
  std::set<pid_t> children;
  siginfo_t unused{};
  if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) return children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = parse_number<pid_t>(entry.path().filename().string());
    // waitid succeeds only for a child of this process.
    if (pid && waitid(P_PID, *pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0) {
      children.insert(*pid);
    }
  }
  return children;
}

void end_descendants(const std::set<pid_t>& spared) {
  for (;;) {
    std::set<pid_t> children = list_children();
    for (const pid_t child : spared) children.erase(child);
    if (children.empty()) return;
    for (const pid_t child : children) kill(child, SIGKILL);
    for (const pid_t child : children) waitpid(child, nullptr, 0);
  }
}

}  // namespace rlrun
