// A node's channel service, which hosts the bounded queues that this node's processes have created.
//
// 1. This service enforces the timeouts, so a send that timed out added no item, and a receive that
//    timed out removed none.
// 2. The service holds the objects in an item from before it answers the sender until the object
//    directory has recorded the receiver as their holder.
// 3. When a process's link breaks, its blocked sends and receives are removed, so a dead process
//    takes no item.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "runtime/node/workers/processes.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::node {

class Channels final : link::Handler {
 public:
  Channels(link::Io& io, const Address& head, NodeId node, Duration node_timeout,
           std::uint64_t seed);

  void forget_drivers(const HasEnded& has_ended);

 private:
  /// A blocked send or receive.
  struct Waiter {
    CallId asker;
    refs::Value item{};  ///< The item to send; empty for a receive.
    TimePoint deadline = kNever;
  };

  /// One bounded queue, with its blocked senders and receivers.
  struct Channel {
    std::string name;
    std::size_t capacity = 0;
    DriverId driver{};
    bool closed = false;
    std::deque<refs::Value> items{};
    std::list<Waiter> senders{};
    std::list<Waiter> receivers{};
    /// When the next timeout check is due. Waiters share it, since a timer for each would pile up
    /// under long timeouts.
    TimePoint alarm = kNever;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;

  void send(CallId asker, wire::ChannelUse::Reader send);
  /// Returns the channel. If there is none, fails `asker`'s request and returns null.
  Channel* find(ChannelId id, CallId asker);
  void wait(ChannelId id, std::list<Waiter> Channel::* queue, Waiter waiter, Duration limit);
  void set_alarm(ChannelId id, Channel& channel, TimePoint when);
  void time_out(ChannelId id);
  /// Answers every waiter that can be answered.
  void settle(Channel& channel);

  link::Io& io_;
  link::RpcClient directory_;
  refs::Holds holds_;
  IdSource ids_;
  std::map<ChannelId, Channel> channels_;
  refs::ReplyCache answers_;
};

}  // namespace rlrun::node
