#include "launchers/common/program_watchdog.hpp"

#include <csignal>

#include "base/process/process_tree.hpp"

namespace rlrun::launchers {
namespace {

void end_tree(pid_t root) {
  const ProcessTree tree(root);
  for (const int signal : {SIGTERM, SIGKILL}) {
    tree.wait(kProgramGrace);
    tree.signal(signal);
  }
}

}  // namespace

ProgramWatchdog::ProgramWatchdog(Subreaper& parent, const Child& program)
    : process_(parent, "rlrun-watch", {program.pidfd()}, [&program](int lifeline) {
        std::string word;
        const bool was_killed = !read_more(lifeline, word);
        if (was_killed && !wait_readable(program.pidfd(), Duration::zero()))
          end_tree(program.pid());
        return 0;
      }) {}

}  // namespace rlrun::launchers
