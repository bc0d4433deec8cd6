// The supervision trees, and what each decides about a death.
//
// 1. A supervisor's children are actors and supervisors, in the order of their making.
// 2. One that is past its budget counts as a dead child of its parent. To restart it is to restart
//    every actor under it, with full budgets. Without a parent, those actors end.
#pragma once

#include <map>
#include <variant>

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/tables/restart_budget.hpp"

namespace rlrun::head {

class Supervisors {
 public:
  /// An actor's place in a tree.
  struct Place {
    SupervisorId supervisor{};
    std::uint64_t order = 0;
  };
  struct RestartDecision {
    std::vector<ActorId> actors;
    std::optional<Duration> restart_after{};  ///< Without it, they end.
    std::string text{};                       ///< To follow the cause.
  };

  explicit Supervisors(Journal& journal);
  /// Returns the highest order. Actors are adopted again by whoever restores them.
  std::uint64_t restore(const Records& records);

  std::optional<Failure> add(wire::Supervise::Reader spec, std::uint64_t order);
  /// Each of the driver's supervisors ends with its last child.
  void orphan_all_of(DriverId driver);
  /// These two do nothing for an actor that has no supervisor.
  void adopt(Place place, ActorId actor);
  void release(Place place);

  RestartDecision on_death(Place place, TimePoint now, NodeId lost_node);
  /// The actor, and those that the strategy restarts with it. It costs nothing.
  std::vector<ActorId> restart_freely(Place place);

  /// Nothing if that supervisor is gone.
  [[nodiscard]] std::optional<wire::Supervise::Strategy> strategy_of(SupervisorId id) const;

  void write(wire::Status::Builder status) const;

 private:
  using Child = std::variant<ActorId, SupervisorId>;
  struct Supervisor {
    wire::Kept<wire::Supervise> spec;
    std::uint64_t order = 0;
    RestartBudget budget;
    bool orphaned = false;
    std::map<std::uint64_t, Child> children{};

    [[nodiscard]] Place place() const { return {SupervisorId{spec->getParent()}, order}; }
  };

  bool describe(std::uint64_t id, wire::Record::Builder record) const;
  void end_if_idle(SupervisorId id);
  /// Adds the actors under `child`, and refills the budgets on the way to them.
  void collect(const Child& child, std::vector<ActorId>& actors);

  Journal& journal_;
  std::map<SupervisorId, Supervisor> supervisors_;
};

}  // namespace rlrun::head
