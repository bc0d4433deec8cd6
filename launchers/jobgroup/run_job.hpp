// Runs a job group, a set of commands (tasks) that run together. Each task runs as an rlrun
// service.
#pragma once

#include "launchers/jobgroup/job_file.hpp"

namespace rlrun::jobgroup {

/// Runs the job. Returns when the primary tasks have succeeded and the others are stopped. Throws
/// if any task fails permanently before that.
void run_job(const Job& job);

}  // namespace rlrun::jobgroup
