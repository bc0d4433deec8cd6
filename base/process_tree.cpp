#include "base/process_tree.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace rlrun {

Fd watch_process(pid_t pid) { return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

std::vector<pid_t> list_tree(pid_t root) {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = parse_number<pid_t>(entry.path().filename().string());
    std::string line;
    if (!pid || !std::getline(std::ifstream(entry.path() / "stat"), line)) continue;
    std::istringstream after_name(line.substr(line.rfind(')') + 1));
    char state = 0;
    if (pid_t parent = 0; after_name >> state >> parent) children.emplace(parent, *pid);
  }
  std::vector<pid_t> tree{root};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    while (const auto child = children.extract(tree[next])) tree.push_back(child.mapped());
  }
  return tree;
}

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
