// A process that ends the program if the launcher is killed and so cannot do that itself (guarantee
// S5).
#pragma once

#include "launchers/common/supervised_process.hpp"

namespace rlrun::launchers {

/// The grace period of a program whose cluster is gone. The program gets this long to exit by
/// itself, and this long again after SIGTERM.
inline constexpr std::chrono::seconds kProgramGrace{2};

class ProgramWatchdog {
 public:
  ProgramWatchdog(Subreaper& parent, const Child& program);
  ~ProgramWatchdog() { process_.let_go("\n"); }

 private:
  SupervisedProcess process_;
};

}  // namespace rlrun::launchers
