// The cluster state that the head's control service keeps, as a set of tables. The service owns the
// tables, and gives each of its components only those that the component uses.
#pragma once

#include "runtime/head/tables/actor_table.hpp"
#include "runtime/head/tables/cluster_info.hpp"
#include "runtime/head/tables/drivers.hpp"
#include "runtime/head/tables/event_log.hpp"
#include "runtime/head/tables/gpu_meter.hpp"
#include "runtime/head/tables/incidents.hpp"
#include "runtime/head/tables/membership.hpp"
#include "runtime/head/tables/order_counter.hpp"
#include "runtime/head/tables/snapshots.hpp"
#include "runtime/head/tables/supervisors.hpp"

namespace rlrun::head {

struct ClusterState {
  /// All arguments must outlive the tables.
  ClusterState(const ClusterSpec& spec, Journal& journal, DirectoryApi& directory_api,
               const placement::Scheduler& scheduler, Membership::Listener& listener)
      : info(spec),
        nodes(journal, spec.node_timeout, spec.last_vouched, listener),
        clients(journal, directory_api),
        drivers(journal, clients, directory_api),
        actor_table(journal, scheduler),
        supervisors(journal),
        snapshots(journal, clients, directory_api),
        incidents(journal),
        gpu_meter(journal),
        events(spec.log, drivers) {}

  ClusterInfo info;
  Membership nodes;
  Clients clients;
  Drivers drivers;
  ActorTable actor_table;
  Supervisors supervisors;
  Snapshots snapshots;
  Incidents incidents;
  GpuMeter gpu_meter;
  EventLog events;
  OrderCounter order;
};

}  // namespace rlrun::head
