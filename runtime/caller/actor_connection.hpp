// The connection to one incarnation (one process) of an actor. It may outlast several broken links.
//
// 1. A link to another node, or to an actor with snapshots, is reopened when it breaks. So that no
//    answer is lost, the worker keeps each one until we acknowledge it.
// 2. Any other link breaks only when the actor's process dies. The connection then does not
//    reconnect, but waits for the head to report the death.
#pragma once

#include "runtime/caller/call.hpp"

namespace rlrun::caller {

class ActorConnection final : link::Handler {
 public:
  /// The receiver of the connection's events.
  class Owner {
   public:
    virtual ~Owner() = default;
    virtual void on_message(wire::Reader message) = 0;
    /// Called when the connection to the actor has dropped, after all received messages have been
    /// delivered.
    virtual void on_broken() = 0;
    /// Called after a reconnect. The implementation must resend all unanswered calls.
    virtual void on_resumed() = 0;
    /// Called when attempts to reconnect to the actor have timed out, and the connection has
    /// closed.
    virtual void on_given_up(const Failure& why) = 0;
    /// Returns the ids of the calls to this actor whose replies the caller is still waiting for.
    [[nodiscard]] virtual std::vector<std::uint64_t> awaited() const = 0;
    /// Returns a weak pointer to this object, so that a timer can check that it still exists.
    virtual std::weak_ptr<const void> lifetime() = 0;
  };
  enum class State { closed, open, broken };

  ActorConnection(Context& context, Owner& owner) : context_(context), owner_(owner) {}

  void open(const Address& address, link::Target target, bool snapshot);
  /// Disconnects from the actor. Messages that have already arrived are still delivered, and then
  /// the `on_broken` callback is called.
  void drain() { context_.io.close(link_); }
  /// Marks the connection as closed, and stops any attempt to reconnect. Call it only when the
  /// connection is broken or already closed.
  void close();
  [[nodiscard]] State state() const { return state_; }

  void send(const Call& call);
  void cancel(std::uint64_t request);
  /// Tells the worker that the caller has consumed `count` items in all from the stream of the call
  /// numbered `request`.
  void report_consumed(std::uint64_t request, std::uint64_t count);
  /// Tells the worker that it may drop its cached answer, of size `bytes`, to `request`. These
  /// acknowledgements are batched.
  void acknowledge(std::uint64_t request, std::size_t bytes);
  void acknowledge_now(std::uint64_t request);

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void connect();
  /// Stops reconnecting and reports the actor as unreachable, but only after a round trip to the
  /// head. If the actor died while the head was paused, the head can then report the death first
  /// (guarantee S7).
  void give_up(LinkId link, const Failure& why);
  void write_acknowledged(capnp::List<std::uint64_t>::Builder to);

  Context& context_;
  Owner& owner_;
  State state_ = State::closed;
  Address address_;
  link::Target target_{};
  bool resumes_ = false;
  LinkId link_{};
  std::uint64_t attempts_ = 0;
  link::ReconnectPolicy reconnect_policy_;
  std::vector<std::uint64_t> acknowledged_;
  std::size_t acknowledged_bytes_ = 0;
};

}  // namespace rlrun::caller
