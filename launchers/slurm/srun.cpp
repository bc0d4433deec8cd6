#include "launchers/slurm/srun.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "launchers/local/parent.hpp"

namespace rlrun::slurm {
namespace {

/// Not by way of srun, which answers SIGTERM by killing its tasks outright. False if the step does
/// not exist yet.
bool signal_step(const Job& job, const std::string& name, int signal) {
  try {
    for (const std::string& line :
         split(output_of({"squeue", "--steps", "--noheader", "--jobs=" + job.id, "--format=%i %j"}),
               '\n')) {
      if (!line.ends_with(" " + name)) continue;
      output_of({"scancel", fmt::format("--signal={}", signal), line.substr(0, line.find(' '))});
      return true;
    }
    return false;
  } catch (const Error& error) {
    report(fmt::format("cannot pass signal {} on to the job's nodes: {}", signal, error.what()));
    return true;
  }
}

}  // namespace

int run_on_every_node(const Job& job, const std::vector<std::string>& command) {
  const std::string name = fmt::format("rlrun-{:08x}", random_number() >> 32U);
  // Each of these overrides what srun would inherit from sbatch or from the site's defaults.
  Command srun{{"srun", fmt::format("--nodes={}", job.nodes), fmt::format("--ntasks={}", job.nodes),
                "--ntasks-per-node=1", "--kill-on-bad-exit=0", "--wait=0", "--no-kill",
                "--export=ALL", "--cpu-bind=none", "--input=0", "--job-name=" + name}};
  srun.arguments.insert(srun.arguments.end(), command.begin(), command.end());

  launchers::Parent parent;
  Child& step = parent.spawn(srun);
  while (!launchers::has_ended(step)) {
    const auto signal = parent.wait(forever);
    if (signal && !signal_step(job, name, signal->number) &&
        launchers::asks_to_end(signal->number)) {
      step.signal(SIGTERM);
    }
  }
  return step.wait().as_code();
}

}  // namespace rlrun::slurm
