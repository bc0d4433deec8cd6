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
#include "runtime/head/tables/cluster_state.hpp"

namespace rlrun::head {

class ActorScheduler {
 public:
  using OnInfeasible = std::function<void(Actor&, const std::string& reason)>;

  ActorScheduler(ClusterState& cluster_state, OnInfeasible on_infeasible);
  /// Restores the scheduler's nodes, the placement groups and the assignments of `living`. It
  /// starts no process.
  void restore(const Records& records, const std::vector<Actor*>& living);

  void add_node(const Membership::Member& node);
  /// Removes a lost node. Returns the actors that had a process there, and the collective ranks
  /// assigned there whose group has begun to start.
  std::vector<ActorId> remove_node(const Membership::Member& node);
  /// Resends the pending start and stop commands to a daemon that has reconnected.
  void remind(NodeId node);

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
  void vacate(Actor& actor);
  /// Frees a leased worker's CPUs for other work (`lent`), or takes them back.
  void set_lent(ActorId worker, bool lent);

  [[nodiscard]] const placement::Scheduler& scheduler() const { return scheduler_; }
  PlacementGroupManager& reservations() { return placement_groups_; }
  /// Updates each waiting actor's `waits_for`. Returns the waiting placement groups and task
  /// workers, as a map from name to reason.
  std::map<std::string, std::string> refresh_waiting();

 private:
  bool describe(std::uint64_t id, wire::Record::Builder record);
  /// Makes requests that need a lost node wait, for up to the join timeout, for its launcher to
  /// bring it back (S7).
  void await_return(const Membership::Member& node);
  /// Schedules a scheduling pass. Calls before the control service's next turn share one pass.
  void decide_soon();
  void decide();
  [[nodiscard]] bool can_start(const Actor& actor) const;
  void start_if_placed(Actor& actor);
  void launch(Actor& actor);
  /// Sends the actor's daemon the start or stop command that its phase calls for.
  void instruct(const Actor& actor);
  void write(wire::StartWorker::Builder start, const Actor& actor);

  ClusterState& cluster_state_;
  ActorTable& actor_table_ = cluster_state_.actor_table;
  OnInfeasible on_infeasible_;
  placement::Scheduler scheduler_;
  PlacementGroupManager placement_groups_;
  std::set<ActorId> waiting_;
  bool deciding_ = false;
};

}  // namespace rlrun::head
