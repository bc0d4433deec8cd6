// The actor scheduler, which asks `placement::Scheduler` to place each actor on a node, and tells
// that node's daemon to start and stop the actor's process.
//
// 1. An actor keeps its node and resources while it restarts, so no other request can take them.
// 2. The ranks of a collective group start together, once the first rank has reserved the
//    MASTER_PORT for torch.distributed.
// 3. When a daemon reconnects, the head resends each start or stop command whose result the daemon
//    has not reported.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/head/control/placement_group_manager.hpp"
#include "runtime/head/tables/actor_table.hpp"
#include "runtime/head/tables/clients.hpp"
#include "runtime/head/tables/drivers.hpp"
#include "runtime/head/tables/gpu_meter.hpp"
#include "runtime/head/tables/membership.hpp"
#include "runtime/head/tables/snapshots.hpp"

namespace rlrun::head {

class ActorScheduler {
 public:
  using OnInfeasible = std::function<void(Actor&, const std::string& reason)>;
  /// References to the head's state tables, such as its nodes and clients, that the scheduler uses.
  struct Tables {
    const Membership& nodes;
    Clients& clients;
    Drivers& drivers;
    ActorTable& actor_table;
    const Snapshots& snapshots;
    GpuMeter& gpu_meter;
  };

  ActorScheduler(Journal& journal, Tables tables, placement::Scheduler& scheduler,
                 PlacementGroupManager& placement_groups, Duration join_timeout,
                 OnInfeasible on_infeasible);
  /// After a restart of the head, registers the nodes that its journal lists with the scheduler.
  /// Call it before restoring the placement groups.
  void restore_nodes();
  /// After a restart of the head, gives each live actor its previous node and resources again,
  /// without starting any process. Call it after restoring the placement groups.
  void restore_assignments(const ActorTable::Restored& restored);

  void add_node(const Membership::Member& node);
  /// Removes a lost node, and returns the actors that die with it. These are the actors that had a
  /// process on the node, and the ranks placed on it whose collective group had begun launching.
  std::vector<ActorId> remove_node(const Membership::Member& node);
  /// Resends the pending start and stop commands to a daemon that has reconnected.
  void resend_commands(NodeId node);

  /// If `filter` pins a request to a node whose daemon has since restarted, replaces the old node
  /// id in `filter` with the current one. A node gets a new id each time its daemon restarts.
  void follow_node(placement::Filter& filter) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const placement::Request& request) const {
    return scheduler_.why_infeasible(request);
  }
  /// Requests resources for a pending actor, unless they have already been requested. The actor is
  /// started once the scheduler has placed it on a node.
  void start(Actor& actor);
  /// Starts a collective group's first rank, if every live rank is placed and ready to start.
  void start_collective(const ActorGroup& actor_group);
  /// Starts the remaining ranks of a collective group. `port`, which the rank `first` has reserved,
  /// becomes their MASTER_PORT.
  void on_port_reserved(const Actor& first, std::uint16_t port);
  /// Tells the daemon to stop the actor's process, if it has one.
  void stop(Actor& actor);
  /// Records that the actor's process is gone. The actor keeps its node and resources.
  void release(Actor& actor);
  /// Frees the resources of an actor that will not restart, or cancels its request for them.
  void withdraw(Actor& actor);
  /// If `lent` is true, frees the CPUs of a worker whose task is blocked, so that the tasks that it
  /// waits for can run. If it is false, gives the CPUs back to the worker.
  void set_lent(ActorId worker, bool lent);
  /// Schedules a run of the scheduler over the pending requests. Repeated calls before that run are
  /// coalesced.
  void decide_soon();

  /// Records in each unplaced actor's entry why the actor is still waiting for resources. Returns
  /// the same information for unplaced placement groups and task workers, as a map from name to
  /// reason.
  std::map<std::string, std::string> refresh_waiting();

 private:
  /// Gives the lost `node` up to `join_timeout_` to rejoin the cluster. Meanwhile, placement
  /// requests that need that node wait instead of failing as infeasible (guarantee S7).
  void await_return(const Membership::Member& node);
  void decide();
  [[nodiscard]] bool can_start(const Actor& actor) const;
  void start_if_placed(Actor& actor);
  void launch(Actor& actor);
  /// Sends the actor's daemon a start command if the actor is starting, or a stop command if it is
  /// stopping.
  void send_command(const Actor& actor);
  void write(wire::StartWorker::Builder start, const Actor& actor);

  Journal& journal_;
  Tables tables_;
  placement::Scheduler& scheduler_;
  PlacementGroupManager& placement_groups_;
  Duration join_timeout_;
  OnInfeasible on_infeasible_;
  std::set<ActorId> waiting_;
  bool deciding_ = false;
};

}  // namespace rlrun::head
