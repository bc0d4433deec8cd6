// The head's control service: takes each message to the part of the head that it is for.
//
// A client whose link broke sends its unanswered requests again, so each must bear that.
#pragma once

#include "runtime/head/control/autoscaling.hpp"
#include "runtime/head/control/driver_manager.hpp"

namespace rlrun::head {

class Control final : link::Handler, Membership::Listener {
 public:
  Control(Journal& journal, ClusterSpec cluster, DirectoryApi& directory_api);

  /// Must come before any link opens.
  void restore(const Records& records);
  /// Tells every daemon to end, and runs `done` once they have, or have had their time.
  void shut_down(Action done);

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void on_node_joined(const Membership::Member& node) override;
  void on_node_lost(const Membership::Member& node, const std::string& why) override;

  /// Each is false if the message is about something else.
  bool on_node_message(const link::ReplyTo& asker, wire::Reader message);
  bool on_driver_message(const link::ReplyTo& asker, wire::Reader message);
  bool on_actor_message(const link::ReplyTo& asker, wire::Reader message);
  bool on_placement_message(const link::ReplyTo& asker, wire::Reader message);
  bool on_group_message(const link::ReplyTo& asker, wire::Reader message);
  bool on_inquiry(const link::ReplyTo& asker, wire::Reader message);

  void introduce(LinkId link, wire::Introduction::Reader introduction);
  void join(const link::ReplyTo& asker, wire::Join::Reader join);
  void enrol(const Membership::Member& node);
  void spawn(const link::ReplyTo& asker, wire::Spawn::Reader spawn);
  void find(const link::ReplyTo& asker, const std::string& name);
  void send_status(const link::ReplyTo& asker, bool with_actors);
  void answer(const link::ReplyTo& asker, const std::optional<Failure>& refusal);
  ClientId client_of(const link::ReplyTo& asker) {
    return cluster_state_.clients.sessions().behind(asker.link);
  }

  Journal& io_;
  ClusterState cluster_state_;
  ActorLifecycle lifecycle_{cluster_state_,
                            [this](DriverId owner) { driver_manager_.close_if_abandoned(owner); }};
  ActorFactory actor_factory_{cluster_state_, lifecycle_};
  GroupManager group_manager_{cluster_state_, actor_factory_, lifecycle_};
  DriverManager driver_manager_{cluster_state_, lifecycle_, group_manager_};
  Autoscaling autoscaling_{cluster_state_, lifecycle_.actor_scheduler().scheduler()};
  /// Who has long waited for what, by link and request number (C5).
  std::map<LinkId, std::map<std::uint64_t, std::pair<std::string, std::string>>> long_waits_;
  Action on_shut_down_;  ///< Set once the cluster is ending.
};

}  // namespace rlrun::head
