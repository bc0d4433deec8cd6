// The head's control service: takes each message to the part of the head that it is for.
#pragma once

#include "runtime/head/teams.hpp"

namespace rlrun::head {

struct ClusterSpec {
  ClusterId id{};
  std::string name;
  Address head{};
  Duration node_timeout{};
  std::size_t expected_nodes = 1;
};

class Control final : link::Handler {
 public:
  Control(link::Io& io, ClusterSpec cluster, Keeper& keeper);

  /// Tells every daemon to end, and runs `done` once they have, or have had their time.
  void shut_down(Action done);

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;

  /// False if the message is about something else.
  bool on_placement_message(const link::ReplyTo& asker, wire::Reader message);
  bool on_group_message(const link::ReplyTo& asker, wire::Reader message);

  void spawn(const link::ReplyTo& asker, wire::Spawn::Reader spawn);
  void join(const link::ReplyTo& asker, wire::Join::Reader join);
  void on_node_lost(const Membership::Member& node, const std::string& why);
  void open_driver(const link::ReplyTo& asker, const std::string& machine);
  void set_program(const link::ReplyTo& asker, wire::Program::Reader program);
  void close_driver(const link::ReplyTo& asker);
  void relay_output(wire::Reader message);
  void find(const link::ReplyTo& asker, const std::string& name);
  void send_status(const link::ReplyTo& asker, bool with_actors);
  void write(wire::ClusterInfo::Builder to) const;

  link::Io& io_;
  ClusterSpec cluster_;
  Keeper& keeper_;
  Membership nodes_;
  Drivers drivers_;
  Roster roster_;
  Lifecycle lifecycle_;
  /// Who has long waited for what, by link and request number (C5).
  std::map<LinkId, std::map<std::uint64_t, std::pair<std::string, std::string>>> long_waits_;
  Hiring hiring_{drivers_, roster_, lifecycle_};
  Teams teams_{io_, roster_, hiring_, lifecycle_};
  Action on_shut_down_;  ///< Set once the cluster is ending.
};

}  // namespace rlrun::head
