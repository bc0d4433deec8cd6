// A watchdog process that terminates the user's driver program if the launcher is killed and so
// cannot do that itself (guarantee S5).
#pragma once

#include "launchers/common/supervised_process.hpp"

namespace rlrun::launchers {

/// How long to wait for the user's driver program to exit after its cluster has ended, before
/// sending it SIGTERM. The wait after SIGTERM is equally long.
inline constexpr std::chrono::seconds kProgramGrace{2};

class ProgramWatchdog {
 public:
  ProgramWatchdog(Subreaper& parent, const Child& program);
  ~ProgramWatchdog() { process_.let_go("\n"); }

 private:
  SupervisedProcess process_;
};

}  // namespace rlrun::launchers
