#include "launchers/symmetric/symmetric.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "launchers/local/head_node.hpp"
#include "launchers/slurm/srun.hpp"
#include "launchers/symmetric/addresses.hpp"
#include "launchers/symmetric/follower.hpp"
#include "runtime/discovery/find.hpp"
#include "runtime/discovery/home.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::launchers {
namespace {

/// A node that comes after the cluster has ended would wait out its --join-timeout, and fail.
constexpr std::chrono::seconds kWaitForLatecomers{5};
constexpr std::size_t kMaxNamesShown = 20;

/// What every node knows before it has met another.
struct Plan {
  discovery::Record record;
  std::vector<std::string> nodes{};  ///< Empty outside Slurm.
  std::size_t needed = 1;
};

Plan make_plan(const Launch& launch, const std::optional<slurm::Job>& job) {
  Plan plan{{.name = invent_cluster_name()}};
  if (job && job->step) {
    plan.record = {.name = fmt::format("job{}.{}", job->id, job->step->id),
                   .job = job->id,
                   .launch = job->launch};
    plan.nodes = job->step->nodes;
  }
  if (!launch.name.empty()) plan.record.name = launch.name;
  plan.needed = launch.min_nodes.value_or(std::max<std::size_t>(plan.nodes.size(), 1));
  return plan;
}

std::string describe_absence(const Launch& launch, const Plan& plan,
                             const std::vector<std::string>& joined) {
  std::vector<std::string> absent = plan.nodes;
  std::erase_if(absent, [&](const std::string& node) {
    return std::ranges::find(joined, node) != joined.end();
  });
  std::vector<std::string> shown = absent.empty() ? joined : absent;
  if (shown.size() > kMaxNamesShown) {
    shown.resize(kMaxNamesShown);
    shown.emplace_back("and others");
  }
  return fmt::format("only {} of {} nodes joined within {:g} s (--join-timeout); {}: {}",
                     joined.size(), plan.needed, in_seconds(launch.join_timeout),
                     absent.empty() ? "present" : "absent", fmt::join(shown, ", "));
}

int lead(const Launch& launch, const Plan& plan, link::Listeners listeners) {
  const std::string host =
      launch.interface.empty() ? listeners.address.host : address_of_interface(launch.interface);
  Parent parent;
  HeadNode node(
      parent, launch,
      {plan.record, std::move(listeners), host, std::max(plan.needed, plan.nodes.size())});
  const auto joined = node.await_nodes(plan.needed, launch.join_timeout);
  if (joined.size() < plan.needed) throw Error(describe_absence(launch, plan, joined));
  const int status = node.run_program();
  if (plan.needed < plan.nodes.size() && !node.tend()) {
    node.await_nodes(plan.nodes.size(), kWaitForLatecomers);
  }
  return status;
}

/// Whoever gets the address is the head.
int meet_at_address(const Launch& launch, const Plan& plan) {
  const auto [host, port] = link::parse_host_and_port(launch.address);
  if (const auto own = own_address_among(host, plan.nodes)) {
    if (auto socket = link::listen_on(*own, port)) {
      link::Listeners listeners = link::open_listeners("");
      listeners.remote = std::move(*socket);
      listeners.address.host = *own;
      listeners.address.port = port;
      return lead(launch, plan, std::move(listeners));
    }
  }
  return follow(
      launch, [&] { return discovery::find_cluster(launch.address); }, !plan.nodes.empty());
}

/// Rank 0 is the head, and the others read its address from its record.
int meet_by_record(const Launch& launch, const Plan& plan, std::size_t rank) {
  if (rank == 0) {
    const std::string host = !launch.interface.empty() ? address_of_interface(launch.interface)
                             : plan.nodes.size() > 1   ? address_for_peers(plan.nodes)
                                                       : "";
    return lead(launch, plan, link::open_listeners(host));
  }
  const auto find_head = [&] {
    const auto record = discovery::read_record(plan.record.name);
    if (record && record->launch == plan.record.launch) return discovery::contact_of(*record);
    throw Unreachable(fmt::format(
        "{} has not appeared; if the nodes do not share that folder, set RLRUN_HOME to one "
        "that they do, or use --address and RLRUN_TOKEN",
        discovery::record_path(plan.record.name).string()));
  };
  return follow(launch, find_head, true);
}

}  // namespace

int run_symmetric(const Launch& launch, const std::vector<std::string>& arguments) {
  const auto job = slurm::read_job(current_environment());
  if (job) {
    const std::size_t nodes = job->step ? job->step->nodes.size() : job->nodes;
    if (launch.address.empty() && launch.min_nodes > nodes) {
      throw Error(fmt::format("--min-nodes is {}, but this job has only {}",
                              launch.min_nodes.value_or(0), nodes));
    }
  }
  if (job && !job->step) {
    std::vector<std::string> command{own_executable()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return slurm::run_on_every_node(*job, command);
  }
  // A node gets one daemon, however many tasks Slurm starts on it.
  if (job && !job->step->first_on_node) return 0;
  const Plan plan = make_plan(launch, job);
  if (!launch.address.empty()) return meet_at_address(launch, plan);
  if (!job) {
    throw Error(
        "outside a Slurm job, --symmetric needs --address HOST:PORT; for one node, leave "
        "--symmetric out");
  }
  return meet_by_record(launch, plan, job->step->node_rank);
}

}  // namespace rlrun::launchers
