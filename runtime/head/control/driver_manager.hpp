// The manager of each driver's lifetime, from its connection until everything that it created has
// ended (guarantee S5). Closing a driver kills its actors and removes its record.
//
// 1. A driver on the head's node is closed as soon as its connection breaks, since that happens
//    only when its process ends. Any other driver, and every driver after a restart of the head,
//    may reconnect within the node timeout.
// 2. Detached actors are owned by a placeholder driver, which has no process. The placeholder is
//    closed once those actors and the real driver that created them have all ended.
#pragma once

#include "runtime/head/control/group_manager.hpp"
#include "runtime/head/tables/cluster_info.hpp"

namespace rlrun::head {

class DriverManager {
 public:
  /// The tables that the driver manager uses.
  struct Tables {
    const ClusterInfo& info;
    const Membership& nodes;
    Clients& clients;
    Drivers& drivers;
    ActorTable& actor_table;
    Supervisors& supervisors;
  };

  DriverManager(Journal& journal, Tables tables, PlacementGroupManager& placement_groups,
                ActorLifecycle& lifecycle, GroupManager& group_manager, Duration join_timeout)
      : journal_(journal),
        tables_(tables),
        placement_groups_(placement_groups),
        lifecycle_(lifecycle),
        group_manager_(group_manager),
        join_timeout_(join_timeout) {}
  /// Resumes managing the drivers that were restored from the journal. Call it after all other
  /// state has been restored.
  void resume();

  void open(const link::ReplyTo& reply_to, wire::OpenDriver::Reader request);
  /// Tells a connected driver which daemon now runs on its node, and resends any pending stop
  /// request.
  void on_present(const Drivers::Driver& driver);
  /// Handles the loss of a driver's connection: either kills the driver's actors and removes its
  /// record, or waits for the driver to reconnect.
  void on_absent(const Drivers::Driver& driver);
  /// Tells the drivers on `node` the address of that node's new daemon.
  void on_node_joined(const Membership::Member& node);
  void on_node_lost();
  /// Closes a driver: kills its actors, removes its record and runs `done`. Does nothing, and does
  /// not run `done`, if the driver is already gone.
  void close(DriverId id, Action done = {});
  /// Removes the placeholder driver `id`, a record with no process that owns detached actors. Does
  /// nothing until those actors and the real driver that created them have all ended.
  void close_if_abandoned(DriverId id);
  /// Removes the drivers that one `rlrun attach` command started, and kills their actors. The
  /// command has seen those drivers exit, so the head need not wait for them to reconnect.
  void close_attachment(std::uint64_t attachment, const Action& done);
  /// Asks the drivers to stop, except those that connected only to call existing actors, and calls
  /// `ended` once they have all ended. Returns false if there was no driver to ask.
  bool stop_all(const Action& ended);
  /// Tells the drivers that the job's time limit is near.
  void warn_of_time_limit();

  /// Sends a daemon the list of live drivers.
  void list_to(ClientId daemon);

 private:
  void write(wire::DriverInfo::Builder to, DriverId id, const Membership::Member& node) const;
  void tell_to_stop(const Drivers::Driver& driver);
  void await_return(const Drivers::Driver& driver);
  /// If the driver's daemon is lost, gives it `--join-timeout` to be replaced.
  void await_daemon(const Drivers::Driver& driver);
  void kill_actors(DriverId id);
  void finish(DriverId id);

  Journal& journal_;
  Tables tables_;
  PlacementGroupManager& placement_groups_;
  ActorLifecycle& lifecycle_;
  GroupManager& group_manager_;
  Duration join_timeout_;
};

}  // namespace rlrun::head
