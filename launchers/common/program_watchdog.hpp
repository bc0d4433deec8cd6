// Ends the program if its launcher is killed, which cannot do that itself (S5).
#pragma once

#include "launchers/common/supervised_process.hpp"

namespace rlrun::launchers {

/// For a program whose cluster goes: first to notice by itself, then to obey SIGTERM.
inline constexpr std::chrono::seconds kProgramGrace{2};

class ProgramWatchdog {
 public:
  ProgramWatchdog(Subreaper& parent, const Child& program);
  ~ProgramWatchdog() { process_.let_go("\n"); }

 private:
  SupervisedProcess process_;
};

}  // namespace rlrun::launchers
