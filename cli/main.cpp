#include <csignal>
#include <exception>

#include "base/log.hpp"
#include "cli/command_line.hpp"
#include "launchers/common/subreaper.hpp"
#include "objectstore/ucx/ucx_transport.hpp"

int main(int argc, char** argv) {
  rlrun::objectstore::remove_ucx_signal_handlers();
  // Reset SIGCHLD, in case the parent left it ignored: the kernel would then discard every child's
  // exit status.
  std::signal(SIGCHLD, SIG_DFL);
  try {
    return rlrun::cli::run({argv + 1, argv + argc});
  } catch (const rlrun::launchers::Interrupted& interrupted) {
    return rlrun::ExitStatus{.signal = interrupted.signal}.as_code();
  } catch (const std::exception& error) {
    rlrun::report(error.what());
    return 1;
  }
}
