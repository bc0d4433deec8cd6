// Queries and commands for Slurm's controller, through squeue, scontrol and scancel. Each throws if
// its command fails.
#pragma once

#include "base/clock.hpp"
#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

/// A job's state and remaining time, as squeue reports them.
struct Standing {
  std::string state;  ///< The job's state, such as RUNNING. It is empty if the job has ended.
  std::size_t restarts = 0;
  std::optional<Duration> limit{};
  Duration left{};
  std::string reason{};  ///< Why the job is pending, if it is.
};

Standing standing_of(const Job& job);

/// The KEY=VALUE pairs of one line of `scontrol show`.
using Fields = std::map<std::string, std::string>;

/// Parses the output of `scontrol show job`. Returns the fields of each component of a
/// heterogeneous job, sorted by HetJobOffset. An ordinary job gives one entry.
std::vector<Fields> read_components(const std::string& details);
/// Returns the fields of each of the job's components. Only a heterogeneous job has several.
std::vector<Fields> components_of(const Job& job);

/// Returns whether the job is in the grace time of a preemption that would requeue it.
bool is_preempted_for_requeue(const Job& job);

/// Parses [[DAYS-]HOURS:]MINUTES:SECONDS. Returns nothing for other text, such as UNLIMITED.
std::optional<Duration> parse_duration(const std::string& text);

void requeue(const Job& job);

/// Signals the step called `name` with scancel. Signalling srun would not do, since it reacts to
/// SIGTERM by killing its tasks outright. Returns false if the job has no such step.
bool signal_step(const Job& job, const std::string& name, int signal);

}  // namespace rlrun::slurm
