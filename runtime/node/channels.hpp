// A node's channel service, which hosts the bounded queues that this node's processes have created.
//
// 1. This service enforces the timeouts, so a send that timed out added no item, and a receive that
//    timed out removed none.
// 2. The service holds a reference to each object in an item, from before it answers the sender
//    until the receiver's reference has been recorded.
// 3. When a process's link breaks, its blocked sends and receives are removed, so a dead process
//    takes no item.
// 4. A channel is freed once it is closed and drained. So a channel of which the service has no
//    record counts as closed, if it was created on this node and its driver is still alive.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "base/timers.hpp"
#include "runtime/node/workers/processes.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::node {

class Channels final : link::Handler {
 public:
  Channels(link::Io& io, const Address& head, const Address& daemon, NodeId node,
           Duration node_timeout, std::uint64_t seed);

  void forget_drivers(const HasEnded& has_ended);

 private:
  /// A blocked send or receive.
  struct Waiter {
    CallId asker;
    refs::Value item{};  ///< The item to send; empty for a receive.
    Timers::Id timer{};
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
  };

  /// The position of a blocked send or receive in its channel's wait queue.
  struct Place {
    std::list<Waiter>* queue;
    std::list<Waiter>::iterator waiter;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;

  void send(CallId asker, wire::ChannelUse::Reader send);
  void receive(CallId asker, wire::ChannelUse::Reader receive);
  /// Returns whether the requested channel was created on this node by a driver that is still
  /// alive. If such a channel is not in this service's table, it has been closed, drained and
  /// freed.
  [[nodiscard]] bool is_own(wire::ChannelUse::Reader use) const;
  /// Queues a send or receive. If it is still blocked after `limit`, it fails. The error message is
  /// the channel's name followed by the string `timeout`.
  void wait(ChannelId id, std::list<Waiter>& queue, Waiter waiter, Duration limit,
            const char* timeout);
  /// Removes a blocked send or receive from its wait queue, and returns the item being sent, if
  /// any.
  refs::Value dequeue(CallId asker);
  /// Removes a blocked send or receive from its wait queue, and replies to it with `outcome`.
  void finish(CallId asker, refs::Outcome outcome);
  /// Completes every blocked send and receive that can now complete, and frees the channel if it is
  /// closed and drained.
  void settle(ChannelId id);

  link::Io& io_;
  NodeId node_;
  link::RpcClient directory_;
  refs::Holds holds_;
  IdSource ids_;
  Timers timers_{io_};
  std::map<ChannelId, Channel> channels_;
  std::map<CallId, Place> blocked_;
  HasEnded has_ended_ = [](DriverId /*driver*/) { return false; };
  refs::ReplyCache answers_;
};

}  // namespace rlrun::node
