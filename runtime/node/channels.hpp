// A node's channel service: the bounded queues that processes of this node have made.
//
// 1. Time limits are kept here, so a send that timed out was not sent, and a receive that timed
//    out took nothing.
// 2. The objects in an item are held from before its sender is answered until its receiver is on
//    record for them.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "runtime/link/requester.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::node {

class Channels final : link::Handler {
 public:
  Channels(link::Io& io, const Address& head, NodeId node, std::uint64_t seed);

  void on_driver_ended(DriverId driver);

 private:
  struct Waiter {
    link::ReplyTo asker;
    refs::Value item{};  ///< A sender's.
    TimePoint deadline = kNever;
  };

  struct Channel {
    std::string name;
    std::size_t capacity = 0;
    DriverId driver{};
    bool closed = false;
    std::deque<refs::Value> items{};
    std::list<Waiter> senders{};
    std::list<Waiter> receivers{};
    TimePoint alarm = kNever;  ///< A timer for each waiter would pile up under long limits.
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;

  /// Null if there is none, and then `asker` has been told so.
  Channel* find(ChannelId id, const link::ReplyTo& asker);
  void wait(ChannelId id, std::list<Waiter> Channel::* queue, Waiter waiter, Duration limit);
  void set_alarm(ChannelId id, Channel& channel, TimePoint when);
  void time_out(ChannelId id);
  /// Answers every waiter that can be answered.
  void settle(Channel& channel);
  void hand_over(const link::ReplyTo& receiver, refs::Value item);

  link::Io& io_;
  link::Requester directory_;
  refs::Holds holds_;
  IdSource ids_;
  std::map<ChannelId, Channel> channels_;
  /// For each open link, the items that it is not on record for yet.
  std::map<LinkId, std::map<std::uint64_t, refs::Value>> lent_;
};

}  // namespace rlrun::node
