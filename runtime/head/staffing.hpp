// Gives actors processes: places each one, and has its node's daemon start and stop it.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <set>

#include "placement/scheduler.hpp"
#include "runtime/head/drivers.hpp"
#include "runtime/head/membership.hpp"
#include "runtime/head/roster.hpp"

namespace rlrun::head {

class Staffing {
 public:
  using OnHopeless = std::function<void(Actor&, const std::string& reason)>;

  /// Until `expected_nodes` have joined, no request counts as hopeless.
  Staffing(link::Links& links, const Membership& nodes, Drivers& drivers, Roster& roster,
           std::size_t expected_nodes, OnHopeless on_hopeless)
      : links_(links),
        nodes_(nodes),
        drivers_(drivers),
        roster_(roster),
        expected_nodes_(expected_nodes),
        on_hopeless_(std::move(on_hopeless)) {}

  void add_node(const placement::Offer& offer) { scheduler_.add_node(offer); }
  /// Returns the actors that had a process there.
  std::vector<ActorId> remove_node(NodeId node);

  /// Why no node could ever hold `request`, if none could.
  std::optional<std::string> why_hopeless(const placement::Request& request);
  /// Starts a pending actor now, or when there is room.
  void start(Actor& actor);
  /// Tries the waiting actors again, oldest first.
  void start_waiting();
  /// Asks for the end of the actor's process, if it has one.
  void stop(Actor& actor);
  /// Its process is gone.
  void release(Actor& actor);

 private:
  [[nodiscard]] bool is_final(const placement::Refusal& refusal) const;
  void launch(Actor& actor, const placement::Grant& grant);

  link::Links& links_;
  const Membership& nodes_;
  Drivers& drivers_;
  Roster& roster_;
  std::size_t expected_nodes_;
  OnHopeless on_hopeless_;
  placement::Scheduler scheduler_;
  std::vector<std::pair<ActorId, int>> waiting_;  ///< With the incarnation that waits.
  std::map<NodeId, std::set<ActorId>> residents_;
};

}  // namespace rlrun::head
