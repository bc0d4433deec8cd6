// The actor scheduler: it has `placement::Scheduler` place each actor, and tells that node's daemon
// to start and stop the actor's process.
//
// 1. An actor keeps its assignment between incarnations, so no other request can take its resources
//    during a restart.
// 2. The ranks of a collective group start together, once the first has reserved MASTER_PORT.
// 3. A daemon that reconnects is resent each start or stop command whose result it has not
//    reported.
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
  /// Gives the scheduler the restored nodes. Call it before the placement groups are restored.
  void restore_nodes();
  /// Restores the live actors' assignments, and starts no process. Call it after the placement
  /// groups are restored.
  void restore_assignments(const ActorTable::Restored& restored);

  void add_node(const Membership::Member& node);
  /// Removes a lost node. Returns the actors that had a process there, and the collective ranks
  /// assigned there whose group has begun to start.
  std::vector<ActorId> remove_node(const Membership::Member& node);
  /// Resends the pending start and stop commands to a daemon that has reconnected.
  void resend_commands(NodeId node);

  /// Redirects a node filter to the daemon that has replaced that node, if there is one.
  void follow_node(placement::Filter& filter) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const placement::Request& request) const {
    return scheduler_.why_infeasible(request);
  }
  /// Requests placement for a pending actor if it has none, and starts it once it is placed.
  void start(Actor& actor);
  /// Starts a collective group's first rank, if every live rank is placed and is due to start.
  void start_collective(const ActorGroup& actor_group);
  /// Starts the other ranks, with the `port` that the first rank reserved as their MASTER_PORT.
  void on_port_reserved(const Actor& first, std::uint16_t port);
  /// Tells the daemon to stop the actor's process, if it has one.
  void stop(Actor& actor);
  /// Records that the actor's process is gone. The actor keeps its assignment.
  void release(Actor& actor);
  /// Frees the assignment, or cancels the request, of an actor that will not restart.
  void withdraw(Actor& actor);
  /// If `lent`, frees a task worker's CPUs for other work. Otherwise gives them back to the worker.
  void set_lent(ActorId worker, bool lent);
  /// Posts a scheduling pass. All calls in one turn of the event loop share one pass.
  void decide_soon();

  /// Updates each waiting actor's `waits_for`. Returns the waiting placement groups and task
  /// workers, as a map from name to reason.
  std::map<std::string, std::string> refresh_waiting();

 private:
  /// Makes the placement requests that need the lost `node` wait, for up to the join timeout, while
  /// its launcher brings it back (guarantee S7).
  void await_return(const Membership::Member& node);
  void decide();
  [[nodiscard]] bool can_start(const Actor& actor) const;
  void start_if_placed(Actor& actor);
  void launch(Actor& actor);
  /// Sends the actor's daemon the start or stop command that its phase calls for.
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
