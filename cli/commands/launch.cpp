#include "cli/commands/launch.hpp"

#include "cli/output/print.hpp"
#include "launchers/cloud/cloud.hpp"
#include "launchers/local/local.hpp"
#include "launchers/ssh/ssh.hpp"

namespace rlrun::cli {

int start(const LaunchRequest& request, const launchers::CommandLine& line) {
  const launchers::Launch& launch = request.launch;
  if (request.dry_run) {
    print(cloud::describe_plan(launch));
    return 0;
  }
  if (!launch.cloud_file.empty()) return cloud::run_in_cloud(launch);
  if (request.goes_elsewhere()) return ssh::run_on_hosts(launch);
  return request.symmetric ? launchers::run_symmetric(launch, line) : launchers::run_local(launch);
}

int start_on_all(LaunchRequest request, const launchers::CommandLine& line) {
  request.symmetric |= variable("SLURM_JOB_ID").has_value();
  return start(request, line);
}

}  // namespace rlrun::cli
