// A watchdog process that terminates the user's driver program if the launcher is killed and so
// cannot do that itself (guarantee S5).
#pragma once

#include "launchers/common/supervised_process.hpp"

namespace rlrun::launchers {

/// How long the user's driver program gets to exit by itself once its cluster is gone. It gets this
/// long again after SIGTERM.
inline constexpr std::chrono::seconds kProgramGrace{2};

class ProgramWatchdog {
 public:
  ProgramWatchdog(Subreaper& parent, const Child& program);
  ~ProgramWatchdog() { process_.let_go("\n"); }

 private:
  SupervisedProcess process_;
};

}  // namespace rlrun::launchers
