// The head's control service, which owns the tables and the managers, and dispatches each message
// to the manager that handles it.
//
// A client that reconnects resends its unanswered requests, so every request must be idempotent.
#pragma once

#include "runtime/head/control/autoscaling.hpp"
#include "runtime/head/control/driver_manager.hpp"
#include "runtime/head/control/log_relay.hpp"
#include "runtime/head/tables/cluster_state.hpp"

namespace rlrun::head {

class Control final : link::Handler, Membership::Listener {
 public:
  Control(Journal& journal, ClusterSpec cluster, DirectoryApi& directory_api);

  /// Restores the head's state from its journal. Call it before accepting any connection.
  void restore(const Records& records);
  /// Tells every daemon to shut down. Runs `done` once all have shut down, or after a grace period.
  void shut_down(Action done);

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void on_node_joined(const Membership::Member& node) override;
  void on_node_lost(const Membership::Member& node, const std::string& why) override;

  /// Each of the following handlers processes one category of messages, such as those from nodes or
  /// from drivers. It returns false if the message is not in its category.
  bool on_node_message(const link::ReplyTo& reply_to, wire::Reader message);
  bool on_driver_message(const link::ReplyTo& reply_to, wire::Reader message);
  bool on_actor_message(const link::ReplyTo& reply_to, wire::Reader message);
  bool on_placement_message(const link::ReplyTo& reply_to, wire::Reader message);
  bool on_group_message(const link::ReplyTo& reply_to, wire::Reader message);
  bool on_query(const link::ReplyTo& reply_to, wire::Reader message);

  void introduce(LinkId link, wire::Introduction::Reader introduction);
  void join(const link::ReplyTo& reply_to, wire::Join::Reader join);
  void register_node(const Membership::Member& node);
  void spawn(const link::ReplyTo& reply_to, wire::Spawn::Reader spawn);
  void find(const link::ReplyTo& reply_to, const std::string& name);
  void send_status(const link::ReplyTo& reply_to, bool with_actors);
  void answer(const link::ReplyTo& reply_to, const std::optional<Failure>& refusal);
  ClientId client_of(const link::ReplyTo& reply_to) {
    return state_.clients.sessions().behind(reply_to.link);
  }

  Journal& io_;
  DirectoryApi& directory_api_;
  const ClusterSpec cluster_;
  placement::Scheduler scheduler_;
  ClusterState state_;

  // The following components are declared in dependency order. Each may hold references to earlier
  // ones, but calls later ones only through callbacks.
  PlacementGroupManager placement_groups_;
  ActorScheduler actor_scheduler_;
  ActorLifecycle lifecycle_;
  ActorFactory actor_factory_;
  GroupManager group_manager_;
  DriverManager driver_manager_;
  Autoscaling autoscaling_;
  LogRelay log_relay_;

  /// The long blocking waits that clients have reported, shown in the cluster's status (guarantee
  /// C5). The keys are the client's link and its request number. Each value describes who is
  /// waiting, and for what.
  std::map<LinkId, std::map<std::uint64_t, std::pair<std::string, std::string>>> long_waits_;
  /// The callback to run when the cluster's shutdown completes. It is empty until shutdown begins.
  Action on_shut_down_;
};

}  // namespace rlrun::head
