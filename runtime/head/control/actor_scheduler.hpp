// Gives actors processes: has the scheduler place each one, and its node's daemon start and stop
// it.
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
  /// Gives the nodes, the groups and `living` what they had. It starts nothing.
  void restore(const Records& records, const std::vector<Actor*>& living);

  void add_node(const Membership::Member& node);
  /// Returns the actors that had a process there, or whose fellow ranks count on one.
  std::vector<ActorId> remove_node(const Membership::Member& node);
  void remind(NodeId node);

  /// Points a filter at the daemon that has taken its node's place, if one has.
  void follow_node(placement::Filter& filter) const;
  [[nodiscard]] std::optional<std::string> why_infeasible(const placement::Request& request) const {
    return scheduler_.why_infeasible(request);
  }
  /// Starts a pending actor when it has an assignment.
  void start(Actor& actor);
  /// Starts the first rank, if all that live are due and have assignments.
  void start_collective(const ActorGroup& actor_group);
  void on_port_reserved(const Actor& first, std::uint16_t port);
  /// Asks for the end of the actor's process, if it has one.
  void stop(Actor& actor);
  /// Its process is gone.
  void release(Actor& actor);
  /// It will have no other.
  void vacate(Actor& actor);
  void set_lent(ActorId worker, bool lent);

  [[nodiscard]] const placement::Scheduler& scheduler() const { return scheduler_; }
  PlacementGroupManager& reservations() { return placement_groups_; }
  /// Brings each actor's reason for waiting up to date, and returns what else waits, and why.
  std::map<std::string, std::string> refresh_waiting();

 private:
  bool describe(std::uint64_t id, wire::Record::Builder record);
  /// What needs a lost node waits for its launcher to bring it back (S7).
  void await_return(const Membership::Member& node);
  /// Once for all that happens before the service's next turn.
  void decide_soon();
  void decide();
  [[nodiscard]] bool can_start(const Actor& actor) const;
  void start_if_placed(Actor& actor);
  void launch(Actor& actor);
  /// Tells its daemon what its phase calls for.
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
