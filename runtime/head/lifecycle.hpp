// An actor's life from spawn to its end, with supervision.
//
// 1. An incarnation starts only after the one before it is known to be gone (S2).
// 2. Watchers hear of a death only when every sibling that goes with it is gone too (S2).
// 3. The head holds the objects in a constructor's arguments until the actor's end (O1).
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/head/keeper.hpp"
#include "runtime/head/restart_policy.hpp"
#include "runtime/head/staffing.hpp"

namespace rlrun::head {

class Lifecycle {
 public:
  Lifecycle(link::Io& io, const Membership& nodes, Drivers& drivers, Roster& roster, Keeper& keeper,
            std::size_t expected_nodes);

  /// For an actor that is new to the roster.
  void begin(Actor& actor);
  void supervise(wire::Supervise::Reader spec);
  /// Ends the actor for good, and then runs `done`. `why` follows its name in errors.
  void kill(ActorId id, const std::string& why, Action done);
  /// Ends all that `driver` made, and then runs `done`.
  void end_driver(DriverId driver, Action done);

  void on_report(NodeId node, wire::WorkerReport::Reader report);
  void on_node_lost(NodeId node, const std::string& why);

  /// Nothing if that supervisor is gone.
  [[nodiscard]] std::optional<RestartPolicy::Strategy> strategy_of(SupervisorId supervisor) const;
  Staffing& staffing() { return staffing_; }

 private:
  struct Supervisor {
    DriverId driver;
    RestartPolicy policy;
    std::vector<ActorId> leaving{};  ///< Those that go with the deaths now being handled,
    std::set<ActorId> awaited{};     ///< and those of them that still have a process.
    Duration delay{};
  };
  struct Death {
    std::string how;
    std::string last_lines{};
    bool its_own = true;
  };

  void on_exit(Actor& actor, const Death& death);
  void on_death(Actor& actor, const Death& death);
  void dismiss(Supervisor& supervisor, Actor& actor);
  void finish_round(Supervisor& supervisor);
  void restart(Actor& actor, Duration delay);
  void end(Actor& actor);
  Supervisor* supervisor_of(const Actor& actor);

  link::Io& io_;
  Drivers& drivers_;
  Roster& roster_;
  Keeper& keeper_;
  Staffing staffing_;
  std::map<SupervisorId, Supervisor> supervisors_;
};

}  // namespace rlrun::head
