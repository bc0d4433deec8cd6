// The head's placement groups, and who waits for each.
#pragma once

#include <map>
#include <optional>

#include "placement/scheduler.hpp"
#include "runtime/link/links.hpp"

namespace rlrun::head {

class Reservations {
 public:
  /// `on_change` runs when the scheduler has something new to decide.
  Reservations(link::Links& links, placement::Scheduler& scheduler, Action on_change)
      : links_(links), scheduler_(scheduler), on_change_(std::move(on_change)) {}

  /// Returns why it could never be placed, if so. Without a `name` it is given one.
  std::optional<Failure> reserve(placement::Ticket group, DriverId driver,
                                 const placement::GroupRequest& request, std::string name = "");
  /// Its bundles go back once no actor is in them.
  void release(placement::Ticket group);
  void release_all_of(DriverId driver);

  /// Answers `done` if it is placed. While it is not, the answer is a timeout with the reason,
  /// unless `patient`: then it comes later.
  void inquire(const link::ReplyTo& asker, placement::Ticket group, bool patient);
  /// The scheduler has placed it, or refused it.
  void settle(placement::Ticket group, const std::optional<std::string>& refusal);

  /// Names and reasons.
  [[nodiscard]] std::map<std::string, std::string> waiting() const;
  /// One count for groups and actors, since they wait in one line.
  std::uint64_t next_order() { return ++last_order_; }

 private:
  struct Reservation {
    std::string name;
    DriverId driver{};
    std::optional<Failure> refusal{};
    std::vector<link::ReplyTo> waiters{};
  };

  link::Links& links_;
  placement::Scheduler& scheduler_;
  Action on_change_;
  std::map<placement::Ticket, Reservation> reservations_;
  std::uint64_t last_order_ = 0;
  std::uint64_t last_name_ = 0;
};

}  // namespace rlrun::head
