// The supervision trees, which decide what restarts after an actor's death.
//
// 1. A supervisor's children are actors and supervisors, in order of creation.
// 2. A supervisor that has exhausted its restart budget counts as a dead child of its parent.
//    Restarting it restarts every actor under it, and refills the budgets in its subtree. If it has
//    no parent, those actors end.
#pragma once

#include <map>
#include <variant>

#include "runtime/head/journal/journal.hpp"
#include "runtime/head/tables/restart_budget.hpp"

namespace rlrun::head {

class Supervisors {
 public:
  /// An actor's position in a supervision tree.
  struct Place {
    SupervisorId supervisor{};
    std::uint64_t order = 0;
  };
  /// The actors to stop after a death, and whether to restart them.
  struct RestartDecision {
    std::vector<ActorId> actors;
    /// The back-off before the restart. If it is unset, the actors end permanently.
    std::optional<Duration> restart_after{};
    /// An explanation of the supervisor's decision, which is appended to the actor's death message.
    std::string text{};
  };

  explicit Supervisors(Journal& journal);
  /// Restores the supervisors from the journal, and returns their highest sequence number
  /// (`order`). The caller must add each actor to its supervisor again, with `adopt`.
  std::uint64_t restore(const Records& records);

  /// Adds a supervisor. Returns a failure if its parent is gone or it would nest too deeply.
  std::optional<Failure> add(wire::Supervise::Reader spec, std::uint64_t order);
  /// Marks all supervisors that `driver` created as orphaned. An orphaned supervisor is removed as
  /// soon as it has no children.
  void orphan_all_of(DriverId driver);
  /// Adds an actor to its supervisor; `release` removes it. Both do nothing for an unsupervised
  /// actor.
  void adopt(Place place, ActorId actor);
  void release(Place place);

  /// Decides what to restart after an actor's death. It charges the restart to the supervisor's
  /// budget, and escalates to the parent supervisor if that budget is exhausted.
  RestartDecision on_death(Place place, TimePoint now, NodeId lost_node);
  /// Returns the actors that restart together: the actor at `place` in the supervision
  /// tree, and those that its supervisor's strategy restarts with it. No restart budget is charged.
  std::vector<ActorId> restart_freely(Place place);

  /// Returns the supervisor's restart strategy, or nothing if it is gone.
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
  /// Appends all actors in the supervision subtree `child` to `actors`, and resets the restart
  /// budget of each supervisor in that subtree.
  void collect(const Child& child, std::vector<ActorId>& actors);

  Journal& journal_;
  std::map<SupervisorId, Supervisor> supervisors_;
};

}  // namespace rlrun::head
