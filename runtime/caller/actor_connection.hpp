// The link to one incarnation of an actor, across breaks.
//
// 1. A link to another node, or to an actor with snapshots, resumes: it is opened again when it
//    breaks, and the worker keeps each answer until we acknowledge it.
// 2. Any other link breaks only with its process, so it waits for the head's word.
#pragma once

#include "runtime/caller/call.hpp"

namespace rlrun::caller {

class ActorConnection final : link::Handler {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;
    virtual void on_message(wire::Reader message) = 0;
    /// Nothing more will come of the link that was open.
    virtual void on_broken() = 0;
    /// A new link is open, and all unanswered calls are to be sent on it.
    virtual void on_resumed() = 0;
    /// Our patience is out. The line is closed.
    virtual void on_given_up(const Failure& why) = 0;
    /// The calls whose answers we still need.
    [[nodiscard]] virtual std::vector<std::uint64_t> awaited() const = 0;
    /// For timers, which may outlive it.
    virtual std::weak_ptr<const void> lifetime() = 0;
  };
  enum class State { closed, open, broken };

  ActorConnection(Context& context, Owner& owner) : context_(context), owner_(owner) {}

  void open(const Address& address, link::Target target, bool snapshot);
  /// What has arrived is still delivered; then comes `on_broken`.
  void drain() { context_.io.close(link_); }
  /// Only while it is not open.
  void close();
  [[nodiscard]] State state() const { return state_; }

  void send(const Call& call);
  void cancel(std::uint64_t request);
  /// We have no more use for that answer, which weighs `bytes`.
  void acknowledge(std::uint64_t request, std::size_t bytes);
  void acknowledge_now(std::uint64_t request);

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void connect();
  /// Unless the head turns out to have been stopped, so that it could not give its word (S7).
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
