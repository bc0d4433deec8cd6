// The interfaces through which the runtime's protocols do all their I/O: a clock, and links, which
// are message connections between processes. `Network` in network.hpp is the real implementation;
// the simulation passes its own.
#pragma once

#include <span>
#include <utility>

#include "base/clock.hpp"
#include "base/failure.hpp"
#include "base/ids.hpp"
#include "runtime/wire/convert.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::link {

/// Identifies which service or worker inside a process a connection is addressed to. Services have
/// even numbers and workers have odd ones, so they never collide.
enum class Target : std::uint64_t {
  control = 2,
  directory = 4,
  workers = 6,
  store = 8,
  channels = 10,
  files = 12,
  doctor_service = 14,
  /// The service that answers the CLI's diagnostic queries. Both daemons and workers have one.
  inspector = 16,
  log_service = 18,
  lease = 20,
  holds = 22
};

/// Returns the id by which connections address an actor's worker process. The id changes with each
/// restart, so a stale address never reaches a new process that reuses the same port.
inline Target worker_target(ActorId actor, int incarnation) {
  return Target{raw(actor) + 2 * static_cast<std::uint64_t>(incarnation)};
}

inline ClientId worker_client(ActorId actor, int incarnation) {
  return ClientId{raw(worker_target(actor, incarnation))};
}
/// A daemon connects to the head under two client ids: `store_client` for its object store, and
/// `daemon_client` for everything else.
inline ClientId daemon_client(NodeId node) { return ClientId{raw(node)}; }
inline ClientId store_client(NodeId node) { return ClientId{~raw(node)}; }

/// The receiver of a link's events: its messages, and its closing.
class Handler {
 public:
  virtual ~Handler() = default;
  /// Handles a message, which is valid until this returns. An exception closes the link.
  virtual void on_message(LinkId link, wire::Reader message) = 0;
  /// A hook that sees each incoming message on the thread that reads the link, before the message
  /// is copied into a service's mailbox. Returning true consumes it, so that `on_message` is not
  /// called.
  virtual bool intercept(wire::Reader /*message*/) { return false; }
  /// Called when a connection has closed; no more events follow for it. The failure kind in `why`
  /// is `absent` if nothing listens at the address, `error` if the peer rejected the connection,
  /// and `unreachable` in all other cases.
  virtual void on_closed(LinkId link, const Failure& why) = 0;
};

/// The interface for opening, accepting and sending on links. None of its functions blocks, fails,
/// or calls a handler before it returns.
class Links {
 public:
  virtual ~Links() = default;
  /// Opens a link. Messages may be sent on it immediately, before it is established.
  virtual LinkId connect(const Address& address, Target target, Handler& handler) = 0;
  virtual void accept(Target target, Handler& handler) = 0;
  /// Sends one frame. Does nothing if the link has closed.
  virtual void send_frame(LinkId link, std::span<const std::byte> frame) = 0;
  /// Sends `first` followed by `second` as one message frame. This default implementation
  /// concatenates them; the real network overrides it to avoid that copy.
  virtual void send_parts(LinkId link, std::span<const std::byte> first,
                          std::span<const std::byte> second) {
    std::vector frame(first.begin(), first.end());
    frame.insert(frame.end(), second.begin(), second.end());
    send_frame(link, frame);
  }
  /// Closes a connection. Messages that have already arrived are still delivered, and then the
  /// handler's `on_closed` is called.
  virtual void close(LinkId link) = 0;

  /// Sends the message that `build` fills in.
  template <class Build>
  void send(LinkId link, Build&& build) {
    wire::FrameBuilder frame;
    std::forward<Build>(build)(frame.root());
    send_frame(link, frame.finish());
  }
};

/// The interface through which the runtime's protocols use message connections and a clock.
class Io : public Links, public Clock {};

/// The return address of a request: its link and its request number.
struct ReplyTo {
  LinkId link{};
  std::uint64_t request = 0;

  template <class Build>
  void answer(Links& links, Build&& build) const {
    links.send(link, [&](wire::Builder message) {
      message.setRequest(request);
      std::forward<Build>(build)(message);
    });
  }
  void done(Links& links) const {
    answer(links, [](wire::Builder message) { message.setDone(); });
  }
  void fail(Links& links, const Failure& failure) const {
    answer(links, [&](wire::Builder message) { wire::write(message.initFailure(), failure); });
  }
};

}  // namespace rlrun::link
