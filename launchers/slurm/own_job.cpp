#include "launchers/slurm/own_job.hpp"

#include <rlrun/errors.hpp>

#include <unistd.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "base/process/process_status.hpp"
#include "base/text.hpp"
#include "launchers/slurm/controller.hpp"

namespace rlrun::slurm {
namespace {

constexpr std::string_view kStepdTitle = "slurmstepd: [";

std::string nearest_stepd() {
  for (auto process = status_of_process(getpid()); process && process->parent > 0;
       process = status_of_process(process->parent)) {
    std::string title = title_of_process(process->parent);
    if (title.starts_with(kStepdTitle)) return title;
  }
  return "";
}

/// Returns whether `id` is this job, or another component of the same heterogeneous job. The tasks
/// of a heterogeneous step all have the id of the job's first component.
bool is_same_job(const Environment& environment, const std::string& id) {
  const auto is_component = [&](const std::string& which) {
    return std::ranges::any_of(environment, [&](const auto& entry) {
      return entry.first.starts_with("SLURM_JOB_ID_HET_GROUP_") && entry.second == which;
    });
  };
  const std::string own = variable(environment, "SLURM_JOB_ID").value_or("");
  return id == own || (is_component(id) && is_component(own));
}

}  // namespace

bool is_step_inherited(const Environment& environment, const StepEvidence& evidence) {
  // If no slurmstepd process is visible among our ancestors, use the cgroup's name to detect a
  // batch script. Some Slurm sites hide root's processes, including slurmstepd.
  if (evidence.stepd.empty()) return evidence.cgroups.find("/step_batch") != std::string::npos;
  // slurmstepd's process title names the job and the step, as in "slurmstepd: [12.batch]" or
  // "slurmstepd: [12.0 stepmgr]".
  const std::string name = evidence.stepd.substr(kStepdTitle.size());
  const std::vector<std::string> parts = split(name.substr(0, name.find_first_of("] +")), '.');
  if (parts.size() != 2 || !parse_number<std::uint64_t>(parts[0])) return false;
  return !parse_number<std::uint64_t>(parts[1]) || !is_same_job(environment, parts[0]);
}

std::optional<Job> find_own_job() {
  Environment environment = current_environment();
  std::optional<Job> job = read_job(environment);
  if (!job || !job->step) return job;
  if (is_step_inherited(environment, {nearest_stepd(), read_file("/proc/self/cgroup")})) {
    environment.erase("SLURM_STEP_ID");
  } else if (job->restarts > 0 && job->step->first_on_node) {
    try {
      // Ask Slurm's controller how often this job has restarted. SLURM_RESTART_COUNT is unreliable:
      // Slurm sets it only after a restart, so a job's first run may inherit the value from the job
      // that submitted it.
      const std::string count = std::to_string(standing_of(*job).restarts);
      environment["SLURM_RESTART_COUNT"] = count;
      setenv("SLURM_RESTART_COUNT", count.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no threads
    } catch (const Error&) {
      // The query for the restart count failed, as it may inside a container that cannot reach
      // Slurm's controller. Fall back on SLURM_RESTART_COUNT.
      return job;
    }
  }
  return read_job(environment);
}

}  // namespace rlrun::slurm
