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

/// The words KEY=VALUE of one line of `scontrol show`.
using Fields = std::map<std::string, std::string>;

/// The fields of each component of a job, in their order, from what `scontrol show job` prints.
std::vector<Fields> read_components(const std::string& details);
/// A job has one, unless it is heterogeneous.
std::vector<Fields> components_of(const Job& job);

/// Whether the job is in the grace time of a preemption, at whose end Slurm would requeue it.
bool is_preempted_for_requeue(const Job& job);

/// [[DAYS-]HOURS:]MINUTES:SECONDS. Nothing for such as UNLIMITED.
std::optional<Duration> parse_duration(const std::string& text);

void requeue(const Job& job);

/// Not by way of srun, which answers SIGTERM by killing its tasks outright. False if the job has no
/// step of that name.
bool signal_step(const Job& job, const std::string& name, int signal);

}  // namespace rlrun::slurm
