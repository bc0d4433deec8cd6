// The cluster's settings and the control service's state.
#pragma once

#include "placement/pools.hpp"
#include "runtime/head/tables/actor_table.hpp"
#include "runtime/head/tables/drivers.hpp"
#include "runtime/head/tables/gpu_meter.hpp"
#include "runtime/head/tables/incidents.hpp"
#include "runtime/head/tables/membership.hpp"
#include "runtime/head/tables/snapshots.hpp"
#include "runtime/head/tables/supervisors.hpp"
#include "runtime/logs/cluster_log.hpp"

namespace rlrun::head {

/// The settings and callbacks with which a launcher starts the head.
struct ClusterSpec {
  ClusterId id{};
  std::string name;
  Address head{};
  Duration node_timeout{};
  /// The number of nodes that must join before any request counts as infeasible.
  std::size_t expected_nodes = 1;
  int pid = 0;
  std::string last_head{};  ///< How the previous head process ended; empty if there was none.
  std::vector<placement::Pool> pools{};
  int launcher_pid = 0;
  Action on_down{};  ///< Asks the launcher to shut the cluster down.
  std::filesystem::path log_folder{};
  std::string job{};        ///< The Slurm job id, if any.
  Duration join_timeout{};  ///< How long a request that needs a lost node waits for it to rejoin.
  Membership::LastVouched last_vouched = [] { return TimePoint{}; };
  std::function<void(logs::Entry)> log = [](const logs::Entry&) {};
};

/// The tables that all components of the control service share.
struct ClusterState {
  ClusterState(ClusterSpec spec, Journal& io, DirectoryApi& directory,
               Membership::Listener& listener)
      : cluster(std::move(spec)),
        journal(io),
        directory_api(directory),
        nodes(io, cluster.node_timeout, cluster.last_vouched, listener) {}

  /// Returns the next sequence number. Groups, supervisors and actors share one counter because
  /// they share the scheduler's queue and supervisors' lists of children.
  std::uint64_t next_order() { return ++last_order; }

  void write(wire::ClusterInfo::Builder to) const {
    to.setId(raw(cluster.id));
    to.setName(wire::text(cluster.name));
    wire::write(to.initHead(), cluster.head);
    to.setNodeTimeout(cluster.node_timeout.count());
    to.setHeadPid(cluster.pid);
    to.setLauncherPid(cluster.launcher_pid);
    wire::write(to.initDeputy(), deputy);
  }

  void log(const Drivers::Event& event) const {
    cluster.log({event.actor.empty() ? "rlrun" : event.actor, event.node, logs::Stream::event,
                 event.kind + ": " + event.text});
  }
  /// Logs an event about `actor` and sends it to the actor's driver.
  void announce(const Actor& actor, const char* kind, const std::string& text) {
    const Drivers::Event event{kind, actor.name, actor.node, text};
    log(event);
    drivers.tell(actor.driver, event);
  }

  const ClusterSpec cluster;
  Journal& journal;
  DirectoryApi& directory_api;
  Membership nodes;
  Clients clients{journal, directory_api};
  Drivers drivers{journal, clients, directory_api};
  ActorTable actor_table{journal};
  Supervisors supervisors{journal};
  Snapshots snapshots{journal, clients, directory_api};
  Incidents incidents{journal};
  GpuMeter gpu_meter{journal};
  std::uint64_t last_order = 0;
  /// The daemon on the head's node, which answers heartbeats while the head is stopped.
  Address deputy;
};

}  // namespace rlrun::head
