// A driver's stay in the cluster, from its opening to the end of all that it made (S5).
//
// 1. A link on the head's node breaks only when its process ends. Any other driver, and every
//    driver after the head's restart, has the node timeout to come back.
// 2. The driver of detached actors ends once they have, and their maker too.
#pragma once

#include "runtime/head/control/group_manager.hpp"

namespace rlrun::head {

class DriverManager {
 public:
  DriverManager(ClusterState& cluster_state, ActorLifecycle& lifecycle, GroupManager& group_manager)
      : cluster_state_(cluster_state), lifecycle_(lifecycle), group_manager_(group_manager) {}
  /// After all else has been restored.
  void resume();

  void open(const link::ReplyTo& asker, wire::OpenDriver::Reader request);
  void on_present(const Drivers::Driver& driver);
  void on_absent(const Drivers::Driver& driver);
  /// Tells the drivers on that node of their new daemon.
  void on_node_joined(const Membership::Member& node);
  void close(DriverId id, Action done = {});
  void close_if_abandoned(DriverId id);
  /// Closes the drivers of one `rlrun attach`, which knows at once that they have ended.
  void close_attachment(std::uint64_t attachment, const Action& done);
  /// Asks every driver to stop, and calls `ended` when all have. False if there is none.
  bool stop_all(const Action& ended);

  /// Tells a daemon which drivers there are.
  void list_to(ClientId daemon);

 private:
  void write(wire::DriverInfo::Builder to, DriverId id, const Membership::Member& node) const;
  void tell_to_stop(const Drivers::Driver& driver);
  void await_return(const Drivers::Driver& driver);
  void kill_actors(DriverId id);
  void finish(DriverId id);

  ClusterState& cluster_state_;
  Drivers& drivers_ = cluster_state_.drivers;
  ActorLifecycle& lifecycle_;
  GroupManager& group_manager_;
};

}  // namespace rlrun::head
