// What a protocol sees of the outside world: links and a clock. The real ones are in network.hpp;
// a simulation passes its own.
#pragma once

#include <span>
#include <utility>

#include "base/clock.hpp"
#include "base/failure.hpp"
#include "base/ids.hpp"
#include "runtime/wire/convert.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::link {

/// Who in a process a link leads to. Services are even, and workers odd, like their actors' ids.
enum class Target : std::uint64_t {
  control = 2,
  directory = 4,
  workers = 6,
  store = 8,
  channels = 10,
  files = 12,
  doctor_service = 14,
  inspector = 16,  ///< Of a daemon, or of a worker.
  log_service = 18,
  lease = 20
};

/// Differs for each incarnation, so that a stale address never reaches a port's next user.
inline Target worker_target(ActorId actor, int incarnation) {
  return Target{raw(actor) + 2 * static_cast<std::uint64_t>(incarnation)};
}

inline ClientId worker_client(ActorId actor, int incarnation) {
  return ClientId{raw(worker_target(actor, incarnation))};
}
/// A daemon's store is one client of the head, and the rest of the daemon another.
inline ClientId daemon_client(NodeId node) { return ClientId{raw(node)}; }
inline ClientId store_client(NodeId node) { return ClientId{~raw(node)}; }

class Handler {
 public:
  virtual ~Handler() = default;
  /// `message` is valid until this returns. An exception closes the link.
  virtual void on_message(LinkId link, wire::Reader message) = 0;
  /// A service's messages are copied into its mailbox. Before that, they come here, on the thread
  /// that reads the link. True if that is all the handler needs of this one.
  virtual bool intercept(wire::Reader /*message*/) { return false; }
  /// The last thing heard of a link. `why` is `unreachable`, `absent`, or `error` if the peer
  /// refused us.
  virtual void on_closed(LinkId link, const Failure& why) = 0;
};

/// None of these waits, fails, or calls a handler before it returns.
class Links {
 public:
  virtual ~Links() = default;
  /// The link takes messages at once.
  virtual LinkId connect(const Address& address, Target target, Handler& handler) = 0;
  virtual void accept(Target target, Handler& handler) = 0;
  /// Does nothing on a link that has closed.
  virtual void send_frame(LinkId link, std::span<const std::byte> frame) = 0;
  /// One frame in two parts, which a real link does not copy together first.
  virtual void send_parts(LinkId link, std::span<const std::byte> first,
                          std::span<const std::byte> second) {
    std::vector frame(first.begin(), first.end());
    frame.insert(frame.end(), second.begin(), second.end());
    send_frame(link, frame);
  }
  /// Messages that have already arrived are still delivered; then comes `on_closed`.
  virtual void close(LinkId link) = 0;

  /// Sends the message that `build` fills in.
  template <class Build>
  void send(LinkId link, Build&& build) {
    wire::FrameBuilder frame;
    std::forward<Build>(build)(frame.root());
    send_frame(link, frame.finish());
  }
};

class Io : public Links, public Clock {};

/// Where the answer to one request goes.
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
