// The actor scheduler: it has `placement::Scheduler` place each actor, and tells that node's daemon
// to start and stop the actor's process.
//
// 1. An actor keeps its assignment from one incarnation to the next, so no one takes it meanwhile.
// 2. The ranks of a collective group start together, once the first has reserved their port.
// 3. A daemon that comes back is told again of each start and stop that it has yet to report.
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
  /// Starts a collective group's first rank, if all its live ranks are due and placed.
  void start_collective(const ActorGroup& actor_group);
  /// Starts the other ranks, with the `port` that the first rank reserved as their MASTER_PORT.
  void on_port_reserved(const Actor& first, std::uint16_t port);
  /// Tells the daemon to stop the actor's process, if it has one.
  void stop(Actor& actor);
  /// Records that the actor's process is gone. The actor keeps its assignment.
  void release(Actor& actor);
  /// Frees the assignment, or cancels the request, of an actor that will not restart.
  void withdraw(Actor& actor);
  /// Frees a leased worker's CPUs for other work (`lent`), or takes them back.
  void set_lent(ActorId worker, bool lent);
  /// Schedules a scheduling pass. Calls before the control service's next turn share one pass.
  void decide_soon();

  /// Updates each waiting actor's `waits_for`. Returns the waiting placement groups and task
  /// workers, as a map from name to reason.
  std::map<std::string, std::string> refresh_waiting();

 private:
  /// Makes requests that need a lost node wait, for up to the join timeout, for its launcher to
  /// bring it back (S7).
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
