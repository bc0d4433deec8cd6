// The head's placement groups, and who waits for each.
#pragma once

#include <map>
#include <optional>

#include "placement/scheduler.hpp"
#include "runtime/head/journal/journal.hpp"

namespace rlrun::head {

class PlacementGroupManager {
 public:
  /// `on_change` runs when the scheduler has something new to decide.
  PlacementGroupManager(Journal& journal, placement::Scheduler& scheduler, Action on_change);
  /// Returns the highest order. Once the actors in them are restored, `resume` must follow.
  std::uint64_t restore(const Records& records);
  /// Returns the groups that are not released.
  std::vector<placement::RequestId> resume();

  /// Returns why it could never be placed, if so. Without a `name` it is given one.
  std::optional<Failure> reserve(wire::Reserve::Reader spec, std::uint64_t order,
                                 std::string name = "");
  /// Its bundles go back once no actor is in them.
  void release(placement::RequestId group);
  void release_all_of(DriverId driver);

  /// Answers `done` if it is placed. While it is not, the answer is a timeout with the reason,
  /// unless `patient`: then it comes later.
  void inquire(const link::ReplyTo& asker, placement::RequestId group, bool patient);
  /// The scheduler has placed it, or refused it.
  void settle(placement::RequestId group, const std::optional<std::string>& refusal);
  void on_dissolved(placement::RequestId group);

  /// Names and reasons.
  [[nodiscard]] std::map<std::string, std::string> waiting() const;
  void write(wire::Status::Builder status) const;

 private:
  struct Reservation {
    wire::Kept<wire::Reserve> spec;
    std::string name;
    std::uint64_t order = 0;
    bool released = false;
    std::optional<Failure> refusal{};
    std::vector<link::ReplyTo> waiters{};
  };

  bool describe(std::uint64_t id, wire::Record::Builder record) const;

  Journal& journal_;
  placement::Scheduler& scheduler_;
  Action on_change_;
  std::map<placement::RequestId, Reservation> placement_groups_;
  std::uint64_t last_name_ = 0;
};

}  // namespace rlrun::head
