// The state machine that takes each actor from spawn to death, and applies its supervisor's
// decisions.
//
// 1. An actor restarts only after its previous process is known to be gone (guarantee S2).
// 2. The actors that stop for one cause form a restart set. Clients learn of no member's death
//    until all members' processes are gone (guarantee S2). Restart sets that share an actor are
//    merged.
// 3. The head keeps the objects in an actor's constructor arguments alive until the actor is
//    permanently dead (guarantee O1).
// 4. When the ranks of a collective group are services (external programs), no rank ends until
//    every rank's program has exited successfully, because the failure of one restarts all of them,
//    even those that have already exited.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/head/control/actor_scheduler.hpp"
#include "runtime/head/tables/actor_table.hpp"
#include "runtime/head/tables/event_log.hpp"
#include "runtime/head/tables/incidents.hpp"
#include "runtime/head/tables/order_counter.hpp"
#include "runtime/head/tables/snapshots.hpp"
#include "runtime/head/tables/supervisors.hpp"

namespace rlrun::head {

class ActorLifecycle {
 public:
  /// The head's tables that the actor state machine reads and updates.
  struct Tables {
    ActorTable& actor_table;
    Supervisors& supervisors;
    Snapshots& snapshots;
    Incidents& incidents;
    EventLog& events;
    OrderCounter& order;
  };

  /// When a detached actor ends, `on_detached_end` is called with the id of the driver that owns
  /// it.
  ActorLifecycle(Journal& journal, DirectoryApi& directory_api, Tables tables,
                 ActorScheduler& actor_scheduler, std::function<void(DriverId)> on_detached_end);
  /// After a head restart, resumes managing each live actor from the state recorded for it.
  void restore(const std::vector<Actor*>& living);

  /// Starts an actor that has just been added to the actor table.
  void begin(Actor& actor);
  /// Kills the actor permanently, and then runs `done`. `why` is a phrase such as "was killed by
  /// kill()", which follows the actor's name in error messages.
  void kill(ActorId id, const std::string& why, Action done);
  void restart(const link::ReplyTo& reply_to, wire::Restart::Reader request);

  void on_report(NodeId node, wire::WorkerReport::Reader report);
  void on_node_lost(const Membership::Member& node, const std::string& why);
  /// Kills the task workers that were assigned to run the tasks of `client`.
  void on_client_gone(ClientId client);
  /// Permanently fails an actor whose resource request no node can ever satisfy.
  void on_infeasible(Actor& actor, const std::string& reason);

 private:
  /// A set of actors that are stopped for the same cause, such as one actor's death. They restart,
  /// or end permanently, only after all of them have stopped.
  struct RestartSet {
    std::vector<ActorId> members{};
    /// The actors in this set whose processes are not yet known to be gone.
    std::set<ActorId> awaited{};
  };
  /// How an actor's process ended.
  struct Death {
    std::string how;
    std::string last_lines{};
    std::vector<CallId> blamed{};
    bool overdue = false;
    std::string unsent_answers{};
    NodeId lost_node{};
    /// Whether the actor's node left the cluster on purpose.
    bool foreseen = false;
  };

  /// Keeps the objects in the actor's constructor arguments alive, and registers the actor with its
  /// supervisor.
  void register_actor(Actor& actor);
  void on_ready(Actor& actor, wire::WorkerReport::Reader report);
  void on_finished(Actor& service);
  /// Schedules a check of whether a collective group's surviving ranks can now start or end. Ranks
  /// start together and end together, so the survivors may have been waiting for a rank that has
  /// died. Repeated calls schedule only one check until that check has run.
  void review_soon(const std::shared_ptr<ActorGroup>& actor_group);
  void end_if_finished(ActorGroup& actor_group);
  void on_exit(Actor& actor, const Death& death);
  void on_death(Actor& actor, const Death& death);
  /// Returns a decision to restart `actor` immediately, along with the actors that must restart
  /// with it. The restart does not count toward any restart limit.
  Supervisors::RestartDecision restart_uncounted(const Actor& actor);
  /// Stops the actors that the supervisor's `decision` lists. `first` is the actor whose death or
  /// restart triggered the decision, and is reported as the cause.
  void begin_restart_set(const Actor& first, const Supervisors::RestartDecision& decision);
  void add_to_restart_set(std::uint64_t restart_set, Actor& actor);
  /// Once all the actors that are being stopped together (`restart_set`) have stopped, restarts
  /// each one or ends it permanently.
  void finish_if_fenced(std::uint64_t restart_set);
  void start_when_due(const Actor& actor);
  /// Declares the actor permanently dead. If it was killed on purpose, the reason for the kill is
  /// reported. Otherwise `cause` is reported if given, or else the cause of its most recent death.
  void end(Actor& actor, const std::optional<std::string>& cause = std::nullopt);

  Journal& journal_;
  DirectoryApi& directory_api_;
  Tables tables_;
  ActorScheduler& actor_scheduler_;
  std::function<void(DriverId)> on_detached_end_;
  std::map<std::uint64_t, RestartSet> restart_sets_;
};

}  // namespace rlrun::head
