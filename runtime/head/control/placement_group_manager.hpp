// The manager of the head's placement groups and of the clients that wait for their placement.
#pragma once

#include <map>
#include <optional>

#include "placement/scheduler.hpp"
#include "runtime/head/journal/journal.hpp"
#include "runtime/head/objects/directory_api.hpp"

namespace rlrun::head {

class PlacementGroupManager {
 public:
  /// `on_change` is called after a change that requires the scheduler to run again.
  PlacementGroupManager(Journal& journal, DirectoryApi& directory_api,
                        placement::Scheduler& scheduler, Action on_change);
  /// Restores the placement groups from the journal after a head restart, and returns the highest
  /// creation sequence number among them. Call `resume` after their actors are also restored.
  std::uint64_t restore(const Records& records);
  /// Completes recovery from a head restart. It tells the scheduler to drop the placement groups
  /// that had already been released. For each of the others, it has the object directory check
  /// whether any process still has a handle to it.
  void resume();

  /// Requests a placement group, or returns a failure if it is infeasible. An empty `name` is
  /// replaced by a generated one.
  std::optional<Failure> reserve(wire::Reserve::Reader spec, std::uint64_t order,
                                 std::string name = "");
  /// Releases a placement group. Its bundles stay reserved until their last actor has ended.
  void release(placement::RequestId group);
  void release_all_of(DriverId driver);

  /// Replies to a client that asks whether a placement group is ready. If it is placed, the reply
  /// is success. If it is pending and `wait` is set, the reply is deferred until it is placed or
  /// rejected. If `wait` is not set, the reply is a timeout error that says why it is pending.
  void report_placement(const link::ReplyTo& reply_to, placement::RequestId group, bool wait);
  /// Records that the scheduler has placed or rejected a placement group, and replies to the
  /// clients that are waiting for it.
  void settle(placement::RequestId group, const std::optional<std::string>& refusal);
  void on_dissolved(placement::RequestId group);

  /// Returns the pending groups, as a map from name to the reason for waiting.
  [[nodiscard]] std::map<std::string, std::string> waiting() const;
  void write(wire::Status::Builder status) const;

 private:
  /// The head's state for one placement group.
  struct PlacementGroup {
    wire::Kept<wire::Reserve> spec;
    std::string name;
    std::uint64_t order = 0;
    bool released = false;
    std::optional<Failure> refusal{};
    std::vector<link::ReplyTo> waiters{};
  };

  bool describe(std::uint64_t id, wire::Record::Builder record) const;

  Journal& journal_;
  DirectoryApi& directory_api_;
  placement::Scheduler& scheduler_;
  Action on_change_;
  std::map<placement::RequestId, PlacementGroup> placement_groups_;
  std::uint64_t last_name_ = 0;
};

}  // namespace rlrun::head
