#include "launchers/symmetric/symmetric.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "launchers/common/addresses.hpp"
#include "launchers/common/container.hpp"
#include "launchers/common/worker_node.hpp"
#include "launchers/slurm/requeue.hpp"
#include "launchers/symmetric/skypilot.hpp"
#include "runtime/discovery/find.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::launchers {
namespace {

/// How long the cluster stays up for late nodes after the program ends. A node that arrives after
/// the cluster has ended would wait out its --join-timeout, and fail.
constexpr std::chrono::seconds kWaitForLatecomers{5};

/// Returns the launch options, after adding the label that --label-nodes assigns to this node, if
/// any.
Launch labelled(Launch launch, const std::optional<slurm::Job>& job) {
  if (job && job->step->node_rank < launch.labels_by_rank.size()) {
    launch.offer.labels.insert(launch.labels_by_rank[job->step->node_rank]);
  }
  return launch;
}

/// The launch parameters that each node works out locally, before it contacts any other node.
struct Plan {
  Plan(const Launch& asked, const CommandLine& given, std::optional<slurm::Job> own)
      : launch(labelled(asked, own)),
        line(given),
        job(std::move(own)),
        record{cluster_name(launch)} {
    if (!job) return;
    if (launch.name.empty()) record.name = fmt::format("job{}.{}", job->id, job->step->id);
    record.job = job->id;
    record.launch = job->launch;
    nodes = job->step->nodes;
  }

  Launch launch;
  const CommandLine& line;
  std::optional<slurm::Job> job;
  discovery::Record record;
  std::vector<std::string> nodes;  ///< The expected nodes, or empty if they are unknown.
};

int lead(const Plan& plan, link::Listeners listeners) {
  const Launch& launch = plan.launch;
  const std::string host =
      launch.interface.empty() ? listeners.address.host : address_of_interface(launch.interface);
  const std::size_t needed = launch.min_nodes.value_or(std::max<std::size_t>(plan.nodes.size(), 1));
  std::optional<slurm::TimeLimitMonitor> time_limit_monitor;
  if (plan.job) time_limit_monitor.emplace(*plan.job, launch);

  Subreaper parent;
  int status = 0;
  {
    HeadNode node(parent, launch,
                  {plan.record, std::move(listeners), host, std::max(needed, plan.nodes.size())});
    status = run_program(parent, node, launch, {needed, plan.nodes, first_meeting_limit(launch)},
                         time_limit_monitor ? &*time_limit_monitor : nullptr);
    if (needed < plan.nodes.size() && !node.tend())
      node.await_nodes(plan.nodes.size(), kWaitForLatecomers);
  }
  plan.line.task.leave_status(status);
  if (time_limit_monitor) time_limit_monitor->conclude(parent, status);
  return status;
}

int follow(const Plan& plan, const WorkerNode::FindHead& find_head) {
  Subreaper parent;
  WorkerNode worker_node(parent, plan.launch, find_head);
  if (!plan.job) return worker_node.serve();

  const auto has_record = [&] {
    const auto record = discovery::read_record(plan.record.name);
    return record && record->id == worker_node.head().credentials.cluster;
  };
  const bool had_record = has_record();
  // Keep this worker node running when a signal arrives. Slurm signals every node of the job, and
  // it is the driver that decides how to react.
  bool is_ending = false;
  std::optional<int> status;
  while (!(status = worker_node.tend())) {
    const auto signal = parent.wait(forever);
    is_ending |= signal && asks_to_end(signal->number);
  }
  if (worker_node.has_lost_head() && !is_ending) {
    slurm::requeue_if_head_is_gone(parent, *plan.job, plan.launch, worker_node.head(),
                                   [&] { return had_record && !has_record(); });
  }
  return *status;
}

std::optional<link::Listeners> listen_at(const std::string& host, std::uint16_t port) {
  auto socket = link::listen_on(host, port);
  if (!socket) return std::nullopt;
  link::Listeners listeners = link::open_listeners("");
  listeners.remote = std::move(*socket);
  listeners.address.host = host;
  listeners.address.port = port;
  return listeners;
}

/// Rendezvous at --address: the process that binds it becomes the head.
int meet_at_address(const Plan& plan) {
  const auto [host, port] = link::parse_host_and_port(plan.launch.address);
  if (const auto own = own_address_among(host, plan.nodes)) {
    if (auto listeners = listen_at(*own, port)) return lead(plan, std::move(*listeners));
  }
  return follow(plan, [&] { return discovery::find_cluster(plan.launch.address); });
}

/// Rendezvous through a shared folder: rank 0 becomes the head and writes its address to a file
/// there, which the other nodes read.
int meet_by_record(const Plan& plan) {
  if (plan.job->step->node_rank == 0) {
    const std::string& interface = plan.launch.interface;
    return lead(plan, link::open_listeners(interface.empty() ? address_for_peers(plan.nodes)
                                                             : address_of_interface(interface)));
  }
  return follow(plan, [&] {
    const auto record = discovery::read_record(plan.record.name);
    if (record && record->launch == plan.record.launch) return discovery::contact_of(*record);
    throw Unreachable(fmt::format(
        "{} has not appeared; if the nodes do not share that folder, set RLRUN_HOME to one "
        "that they do, or use --address and RLRUN_TOKEN",
        discovery::record_path(plan.record.name).string()));
  });
}

int meet_in_task(Plan plan, const SkyPilotTask& task) {
  plan.nodes = task.addresses;
  if (plan.launch.name.empty()) plan.record.name = task.cluster_name();
  if (!plan.launch.offer.gpus) plan.launch.offer.gpus = task.gpus;
  std::string refusal;
  if (task.rank != 0)
    return follow(plan, [&] { return task.find_head(plan.record.name, refusal); });
  for (const std::uint16_t port : task.ports()) {
    if (auto listeners = listen_at(task.addresses.front(), port))
      return lead(plan, std::move(*listeners));
  }
  throw Error(fmt::format("ports {} are all taken; use --address", fmt::join(task.ports(), ", ")));
}

/// Under Slurm, decides whether this process should exit instead of starting a node, and if so
/// returns its exit status. Outside a job step, it runs rlrun on every node through srun and
/// returns srun's status. Inside a step, all tasks but the first on each node get status 0.
std::optional<int> leave_to_others(const std::optional<slurm::Job>& job, const Launch& launch,
                                   const CommandLine& line) {
  if (job && !job->step) return slurm::run_on_every_node(*job, launch, line.arguments);
  // A node gets one daemon, however many tasks Slurm starts on it.
  if (job && !job->step->first_on_node) return 0;
  enter_container(launch, line.arguments);
  return std::nullopt;
}

}  // namespace

int run_symmetric(const Launch& launch, const CommandLine& line) {
  const auto task = read_skypilot_task(current_environment());
  if (task && launch.address.empty()) {
    enter_container(launch, line.arguments);
    return meet_in_task({launch, line, std::nullopt}, *task);
  }

  const auto job = line.task.job();
  if (const auto status = leave_to_others(job, launch, line)) return *status;
  const Plan plan(launch, line, job);
  if (!launch.address.empty()) return meet_at_address(plan);
  if (!job) {
    throw Error(
        "outside a Slurm job or a SkyPilot task, --symmetric needs --address HOST:PORT; for one "
        "node, leave --symmetric out");
  }
  return meet_by_record(plan);
}

int join_cluster(const Launch& launch, const std::optional<std::string>& cluster,
                 const CommandLine& line) {
  const auto job = line.task.job();
  if (const auto status = leave_to_others(job, launch, line)) return *status;
  Subreaper parent;
  const auto find_head = [&] {
    discovery::Contact contact = discovery::find_cluster(cluster);
    if (contact.head.host.empty()) {
      throw Error(contact.description +
                  " listens on no network; start it with --symmetric, or with "
                  "`rlrun up --interface NAME`");
    }
    return contact;
  };
  return WorkerNode(parent, labelled(launch, job), find_head).serve();
}

}  // namespace rlrun::launchers
