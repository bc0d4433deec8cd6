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
  /// The tables that the actor scheduler uses.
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
  /// Adds the nodes that were restored from the journal to the scheduler. Call it before the
  /// placement groups are restored.
  void restore_nodes();
  /// Restores the live actors' placements, and starts no process. Call it after the placement
  /// groups are restored.
  void restore_assignments(const ActorTable::Restored& restored);

  void add_node(const Membership::Member& node);
  /// Removes a lost node, and returns the actors that are lost with it: those that had a process
  /// there, and those placed there as ranks of a collective group that has begun to start.
  std::vector<ActorId> remove_node(const Membership::Member& node);
  /// Resends the pending start and stop commands to a daemon that has reconnected.
  void resend_commands(NodeId node);

  /// If `filter` requires a specific node whose daemon has since been restarted, updates the node
  /// id in it, since each restart gives the node a new id.
  void follow_node(placement::Filter& filter) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const placement::Request& request) const {
    return scheduler_.why_infeasible(request);
  }
  /// Requests resources for a pending actor, unless it has already done so, and starts the actor
  /// once it is placed.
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

  /// Updates `waits_for`, the reason for waiting, of each actor that is not placed yet. Returns the
  /// placement groups and task workers that are not placed yet, as a map from name to reason.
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
