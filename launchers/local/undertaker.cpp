#include "launchers/local/undertaker.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/text.hpp"

namespace rlrun::launchers {
namespace {

/// By descriptor, since none of them is this process's child, and their ids may pass to others.
std::vector<Fd> tree_under(pid_t root) {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = parse_number<pid_t>(entry.path().filename().string());
    std::string line;
    if (!pid || !std::getline(std::ifstream(entry.path() / "stat"), line)) continue;
    std::istringstream after_name(line.substr(line.rfind(')') + 1));
    char state = 0;
    if (pid_t parent = 0; after_name >> state >> parent) children.emplace(parent, *pid);
  }
  std::vector<Fd> tree;
  for (std::vector<pid_t> pending{root}; !pending.empty();) {
    const pid_t pid = pending.back();
    pending.pop_back();
    if (Fd process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); process)
      tree.push_back(std::move(process));
    while (const auto child = children.extract(pid)) pending.push_back(child.mapped());
  }
  return tree;
}

void end_tree(pid_t root) {
  const std::vector<Fd> tree = tree_under(root);
  for (const int signal : {SIGTERM, SIGKILL}) {
    const TimePoint deadline = deadline_after(kProgramGrace);
    for (const Fd& process : tree)
      wait_readable(process.get(), std::max(deadline - steady_now(), Duration::zero()));
    for (const Fd& process : tree)
      syscall(SYS_pidfd_send_signal, process.get(), signal, nullptr, 0);
  }
}

}  // namespace

Undertaker::Undertaker(Parent& parent, const Child& program)
    : process_(parent, "rlrun-watch", {program.pidfd()}, [&program](int lifeline) {
        std::string word;
        const bool was_killed = !read_more(lifeline, word);
        if (was_killed && !wait_readable(program.pidfd(), Duration::zero()))
          end_tree(program.pid());
        return 0;
      }) {}

}  // namespace rlrun::launchers
