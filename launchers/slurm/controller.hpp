// What Slurm's controller knows of a job, and can do to it. Each of these throws if it cannot be
// asked.
#pragma once

#include "base/clock.hpp"
#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

struct Standing {
  std::string state;  ///< Such as RUNNING. Empty if the job has ended.
  std::size_t restarts = 0;
  std::optional<Duration> limit{};
  Duration left{};
  std::string reason{};  ///< Why it waits, if it does.
};

Standing standing_of(const Job& job);

/// All that `scontrol` shows of it, on a line for each component.
std::string details_of(const Job& job);

/// [[DAYS-]HOURS:]MINUTES:SECONDS. Nothing for such as UNLIMITED.
std::optional<Duration> parse_duration(const std::string& text);

void requeue(const Job& job);

/// Not by way of srun, which answers SIGTERM by killing its tasks outright. False if the job has no
/// step of that name.
bool signal_step(const Job& job, const std::string& name, int signal);

}  // namespace rlrun::slurm
