// Gives actors processes: has the scheduler seat each one, and its node's daemon start and stop it.
//
// 1. An actor keeps its seat from one incarnation to the next, so no one takes it meanwhile.
// 2. The ranks of a collective group start together, once the first has reserved their port.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/head/drivers.hpp"
#include "runtime/head/membership.hpp"
#include "runtime/head/reservations.hpp"
#include "runtime/head/roster.hpp"

namespace rlrun::head {

class Staffing {
 public:
  using OnHopeless = std::function<void(Actor&, const std::string& reason)>;

  /// Until `expected_nodes` have joined, no request counts as hopeless.
  Staffing(link::Io& io, const Membership& nodes, Drivers& drivers, Roster& roster,
           std::size_t expected_nodes, OnHopeless on_hopeless)
      : io_(io),
        nodes_(nodes),
        drivers_(drivers),
        roster_(roster),
        on_hopeless_(std::move(on_hopeless)),
        scheduler_(expected_nodes),
        reservations_(io, scheduler_, [this] { decide_soon(); }) {}

  void add_node(const placement::Offer& offer);
  /// Returns the actors that had a process there.
  std::vector<ActorId> remove_node(NodeId node);

  [[nodiscard]] std::optional<std::string> why_hopeless(const placement::Request& request) const {
    return scheduler_.why_hopeless(request);
  }
  /// Starts a pending actor when it has a seat.
  void start(Actor& actor);
  void on_port_reserved(const Actor& first, std::uint16_t port);
  /// Asks for the end of the actor's process, if it has one.
  void stop(Actor& actor);
  /// Its process is gone.
  void release(Actor& actor);
  /// It will have no other.
  void vacate(Actor& actor);
  void set_lent(ActorId worker, bool lent);

  Reservations& reservations() { return reservations_; }
  /// Brings each actor's reason for waiting up to date, and returns what else waits, and why.
  std::map<std::string, std::string> refresh_waiting();

 private:
  /// Once for all that happens before the service's next turn.
  void decide_soon();
  void decide();
  [[nodiscard]] bool can_start(const Actor& actor) const;
  void start_if_seated(Actor& actor);
  void start_collective(const Team& team);
  void launch(Actor& actor);

  link::Io& io_;
  const Membership& nodes_;
  Drivers& drivers_;
  Roster& roster_;
  OnHopeless on_hopeless_;
  placement::Scheduler scheduler_;
  Reservations reservations_;
  std::set<ActorId> waiting_;
  std::map<NodeId, std::set<ActorId>> residents_;
  bool deciding_ = false;
};

}  // namespace rlrun::head
