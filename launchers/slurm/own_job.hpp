// Which job and step this process really belongs to.
//
// A job inherits the variables of the step, the array or the job that submitted it, and Slurm
// overwrites only some of them.
#pragma once

#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

/// Evidence from /proc of which Slurm step a process really runs in.
struct StepEvidence {
  std::string stepd;    ///< The process title of the nearest slurmstepd ancestor, if visible.
  std::string cgroups;  ///< The text of /proc/PID/cgroup.
};

/// Returns whether the Slurm step variables in `environment` were inherited from another step, and
/// so do not describe the step that the process runs in.
bool is_step_inherited(const Environment& environment, const StepEvidence& evidence);

/// Returns this process's job, or nothing outside one. Corrects an inherited SLURM_RESTART_COUNT.
std::optional<Job> find_own_job();

}  // namespace rlrun::slurm
