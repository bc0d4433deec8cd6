// `Network` implements one process's links (message connections) outside the simulation.
//
// 1. A link is "hot" while we busy-poll it. Otherwise the peer wakes us through the link's socket.
//    No link is hot when a thread goes to sleep.
// 2. Message handlers run only inside `Network::turn`, one iteration of the event loop.
// 3. No handler sees an incoming link before its handshake has passed.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "runtime/link/framed_stream.hpp"
#include "runtime/link/handshake.hpp"
#include "runtime/link/links.hpp"
#include "runtime/link/reactor.hpp"
#include "runtime/link/sockets.hpp"
#include "runtime/link/spin_policy.hpp"
#include "runtime/link/tls_stream.hpp"

namespace rlrun::link {

/// The real `Io`: shared-memory rings within a node and TLS between nodes, on one epoll reactor.
/// Only `post` is thread-safe; `Loop` adds the lock and the thread.
class Network final : public Io {
 public:
  explicit Network(Credentials credentials);
  ~Network() override;

  void listen(Listeners listeners);
  /// Sets the cluster id. A process that connected by address learns the id only afterwards.
  void set_cluster(ClusterId cluster) { credentials_.cluster = cluster; }

  LinkId connect(const Address& address, Target target, Handler& handler) override;
  void accept(Target target, Handler& handler) override { acceptors_[target] = &handler; }
  /// Sends one message frame. On a TLS connection, the first frame in each event loop iteration is
  /// written immediately. Further frames are buffered, and written together at the next iteration
  /// or `flush`. In shared memory all are written at once, but only the first wakes the peer before
  /// then.
  void send_frame(LinkId id, std::span<const std::byte> frame) override;
  void send_parts(LinkId id, std::span<const std::byte> first,
                  std::span<const std::byte> second) override;
  void close(LinkId id) override;
  void close_all();
  void flush(LinkId except = {});
  /// Closes a forked child's copies of the descriptors, without changing anything that it shares
  /// with the parent.
  void abandon();

  [[nodiscard]] TimePoint now() const override { return steady_now(); }
  [[nodiscard]] TimePoint monotonic() const override { return monotonic_now(); }
  void after(Duration delay, Action action) override { reactor_.after(delay, std::move(action)); }
  void post(Action action) override { reactor_.post(std::move(action)); }
  void when_readable(int fd, Action action) { reactor_.when_readable(fd, std::move(action)); }

  enum class Waiting { sleep, spin_first };
  /// Runs one iteration of the event loop. Returns once it has handled something, at `deadline`, or
  /// on `interrupt`. It releases the lock while it waits. Only one thread at a time may call it.
  void turn(Lock& lock, TimePoint deadline, Waiting waiting);
  void interrupt();

 private:
  struct Link;

  Link& add(std::unique_ptr<Stream> stream, Handler* handler);
  void admit(const Fd& listener, bool remote);
  void heat(Link& link);
  void end(Link& link, Failure why);

  bool spin(Lock& lock, TimePoint start);
  bool poll(Lock& lock, TimePoint deadline);
  bool serve_hot_links();
  bool serve(Link& link);
  void deliver(Link& link, wire::Reader message);
  void remove(Link& link);
  /// Stops busy-polling the links, or with `only_idle` those without recent traffic. Returns true
  /// if no link is busy-polled any more.
  bool rest_links(bool only_idle);

  Credentials credentials_;
  std::string machine_ = machine_id();
  Tls tls_;
  Reactor reactor_;
  Listeners listeners_;
  std::map<Target, Handler*> acceptors_;

  std::unordered_map<LinkId, std::unique_ptr<Link>> links_;
  std::set<LinkId> strangers_;  ///< Incoming links whose handshake has yet to pass, oldest first.
  std::vector<Link*> hot_;
  std::vector<std::uint64_t> edges_;
  std::uint64_t last_link_ = 1;

  std::uint64_t turn_ = 1;
  TimePoint next_sweep_{};
  SpinPolicy spin_policy_;
  bool interrupted_ = false;
  bool is_abandoned_ = false;
};

}  // namespace rlrun::link
