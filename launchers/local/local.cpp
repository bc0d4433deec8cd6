#include "launchers/local/local.hpp"

#include <rlrun/errors.hpp>

#include <sys/syscall.h>
#include <unistd.h>

#include "launchers/local/head_node.hpp"

namespace rlrun::launchers {
namespace {

HeadNode::Spec alone(const Launch& launch) {
  return {{.name = launch.name.empty() ? invent_cluster_name() : launch.name,
           .job = variable("SLURM_JOB_ID").value_or("")},
          link::open_listeners("")};
}

void await_own_node(HeadNode& node, const Launch& launch) {
  if (node.await_nodes(1, launch.join_timeout).empty()) {
    throw Error("this node's daemon did not start in time");
  }
}

}  // namespace

int run_local(const Launch& launch) {
  Parent parent;
  HeadNode node(parent, launch, alone(launch));
  await_own_node(node, launch);
  return node.run_program();
}

int host_for(pid_t driver) {
  const Fd driver_ended(
      static_cast<int>(check(syscall(SYS_pidfd_open, driver, 0), "cannot watch the driver")));
  const Launch launch;
  Parent parent;
  HeadNode node(parent, launch, alone(launch));
  await_own_node(node, launch);
  write_all(STDOUT_FILENO, node.name() + "\n", "cannot answer the driver");
  // Signals are for the driver to act on. The cluster follows it.
  while (!wait_readable(driver_ended.get(), {}) && !wait_readable(STDIN_FILENO, {})) {
    if (const auto lost = node.tend()) throw Error(*lost + ", which ends the cluster");
    parent.wait(forever, {driver_ended.get(), STDIN_FILENO});
  }
  return 0;
}

}  // namespace rlrun::launchers
