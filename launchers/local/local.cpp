#include "launchers/local/local.hpp"

#include <rlrun/errors.hpp>

#include <unistd.h>

#include "base/process/process_tree.hpp"
#include "launchers/common/addresses.hpp"
#include "launchers/common/program.hpp"

namespace rlrun::launchers {
namespace {

HeadNode::Spec alone(const Launch& launch) {
  const bool can_be_joined = launch.program.empty() && !launch.interface.empty();
  const std::string host = can_be_joined ? address_of_interface(launch.interface) : "";
  return {{.name = cluster_name(launch), .job = variable("SLURM_JOB_ID").value_or("")},
          link::open_listeners(host),
          host,
          launch.min_nodes.value_or(1)};
}

}  // namespace

int run_local(const Launch& launch) {
  Subreaper parent;
  HeadNode node(parent, launch, alone(launch));
  return run_program(parent, node, launch,
                     {.needed = launch.min_nodes.value_or(1), .limit = launch.join_timeout});
}

int host_for(pid_t driver) {
  const Fd driver_ended = watch_process(driver);
  if (!driver_ended) throw_errno("cannot watch the driver");
  const Launch launch;
  Subreaper parent;
  HeadNode node(parent, launch, alone(launch));
  if (node.await_nodes(1, launch.join_timeout).empty()) {
    throw Error("this node's daemon did not start in time");
  }
  write_all(STDOUT_FILENO, node.name() + "\n", "cannot answer the driver");
  // Ignore every signal except `kDownSignal`, by which the head forwards `rlrun down`. The driver
  // decides how to react to the others, and the cluster ends when the driver does.
  while (!wait_readable(driver_ended.get(), {}) && !wait_readable(STDIN_FILENO, {})) {
    if (const auto lost = node.tend()) throw Error(*lost + ", which ends the cluster");
    const auto signal = parent.wait(forever, {driver_ended.get(), STDIN_FILENO});
    if (signal && signal->number == kDownSignal) break;
  }
  return 0;
}

}  // namespace rlrun::launchers
