// A job group's tasks as services.
#pragma once

#include "launchers/jobgroup/job_file.hpp"

namespace rlrun::jobgroup {

/// Returns when the primary tasks have ended well, and the others are stopped. Throws if any task
/// fails for good before that.
void run_job(const Job& job);

}  // namespace rlrun::jobgroup
