#include "cli/commands/launch.hpp"

#include "base/process/child.hpp"
#include "cli/commands/usage_error.hpp"
#include "cli/output/print.hpp"
#include "launchers/cloud/cloud.hpp"
#include "launchers/common/container.hpp"
#include "launchers/local/local.hpp"
#include "launchers/remote/remote_launch.hpp"
#include "launchers/ssh/ssh.hpp"

namespace rlrun::cli {

int start(const LaunchRequest& request, const launchers::CommandLine& line) {
  launchers::Launch launch = request.launch;
  if (request.remote_head && !request.goes_elsewhere()) {
    throw UsageError("--remote-head requires --hosts, --hostfile or --cloud");
  }
  if (!launch.container.empty() && request.goes_elsewhere()) {
    throw UsageError("--container works on this host or with --symmetric, but not by ssh");
  }
  if (request.dry_run) {
    print(cloud::describe_plan(launch, request.remote_head));
    return 0;
  }
  if (request.with_ray)
    launch.program.insert(launch.program.begin(), own_executable().parent_path() / "rlrun-ray");
  if (request.remote_head) return remote::launch_remotely(launch);
  if (!launch.cloud_file.empty()) return cloud::run_in_cloud(launch);
  if (request.goes_elsewhere()) return ssh::run_on_hosts(launch);
  if (request.symmetric) return launchers::run_symmetric(launch, line);
  launchers::enter_container(launch, line.arguments);
  return launchers::run_local(launch);
}

int start_on_all(LaunchRequest request, const launchers::CommandLine& line) {
  request.symmetric |= variable("SLURM_JOB_ID").has_value();
  return start(request, line);
}

}  // namespace rlrun::cli
