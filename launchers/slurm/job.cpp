#include "launchers/slurm/job.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "launchers/common/hostlist.hpp"

namespace rlrun::slurm {
namespace {

/// Step ids at or above this value are for processes that are not tasks of `srun`, such as the
/// shell of `salloc`. Slurm 26.05 and later writes these ids as negative numbers, and also gives a
/// batch script such an id.
constexpr std::uint64_t kFirstSpecialStep = 0xfffffff0;

}  // namespace

std::optional<Job> read_job(const Environment& environment) {
  const auto id = variable(environment, "SLURM_JOB_ID");
  if (!id) return std::nullopt;
  const auto number = [&](const char* name, std::uint64_t otherwise) {
    return numeric_variable(environment, name).value_or(otherwise);
  };
  Job job{*id, *id, number("SLURM_RESTART_COUNT", 0)};
  // Trust the SLURM_ARRAY_* variables only if the array's job id is this job's. Otherwise they may
  // be inherited from the job that submitted this one.
  if (variable(environment, "SLURM_ARRAY_JOB_ID") == id) {
    job.name_for_commands = fmt::format("{}_{}", *id, number("SLURM_ARRAY_TASK_ID", 0));
  }
  const std::uint64_t step =
      parse_number<std::uint64_t>(variable(environment, "SLURM_STEP_ID").value_or(""))
          .value_or(kFirstSpecialStep);
  if (step >= kFirstSpecialStep) return job;
  job.step = {std::to_string(step),
              expand_hostlist(variable(environment, "SLURM_STEP_NODELIST").value_or("")),
              number("SLURM_NODEID", 0), number("SLURM_LOCALID", 0) == 0};
  job.launch = fmt::format("{} job {} restart {} step {}",
                           variable(environment, "SLURM_CLUSTER_NAME").value_or("slurm"), *id,
                           job.restarts, step);
  return job;
}

}  // namespace rlrun::slurm
