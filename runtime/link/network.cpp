#include "runtime/link/network.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/link/ring_stream.hpp"

namespace rlrun::link {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxHandshakeBytes = 1024;
/// The time limit for the handshake of an incoming connection. Outgoing connections have none: a
/// peer that accepts a connection and stays silent may merely be paused (guarantee S7).
constexpr auto kHandshakeDeadline = 10s;
constexpr std::size_t kBatchBytes = std::size_t{16} << 10U;
/// How often epoll is checked while shared-memory connections are being busy-polled. This limits
/// how long that polling can delay timers and other connections.
constexpr auto kSweepInterval = 100us;
/// How long a spin-wait polls only the shared-memory ring buffers before it also calls epoll. A
/// process on the same node usually replies in less time than one epoll call takes.
constexpr auto kRingsOnlySpin = 3us;
/// The same on a shared core, where the reply must wait for other processes' turns.
constexpr auto kRingsOnlyYield = 25us;

/// Returns how many incoming links may be in their handshake. All nodes reconnect at once to a
/// restarted head, and with a low limit they would keep evicting each other.
std::size_t max_strangers() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<std::size_t>(descriptors.rlim_cur / 3, 512, 16384);
}

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

struct Network::Link {
  LinkId id;
  FramedStream frames;
  /// The handler of this connection's messages. It is unset for an incoming connection until the
  /// handshake has succeeded.
  Handler* handler;
  bool greeted = false;
  bool hot = false;
  /// Whether the connection has had traffic since the last check for idle connections.
  bool used = false;
  std::uint64_t written_in_turn = 0;
  std::optional<Failure> ending{};
};

Network::Network(Credentials credentials)
    : credentials_(std::move(credentials)), tls_(credentials_.key) {}

Network::~Network() = default;

void Network::listen(Listeners listeners) {
  listeners_ = std::move(listeners);
  admit(listeners_.local, false);
  if (listeners_.remote) admit(listeners_.remote, true);
}

void Network::admit(const Fd& listener, bool remote) {
  const std::size_t most_strangers = max_strangers();
  for (int count = 0; count < 64; ++count) {
    Fd socket = accept_from(listener);
    if (!socket) break;
    try {
      const Link& link = add(
          remote ? tls_.accept(std::move(socket)) : accept_ring_stream(std::move(socket)), nullptr);
      strangers_.insert(link.id);
      after(kHandshakeDeadline, [this, id = link.id] {
        if (strangers_.contains(id)) close(id);
      });
    } catch (const std::exception&) {
      // Drop a connection that could not be set up. No report is needed: the peer sees it close.
      continue;
    }
    if (strangers_.size() > most_strangers) close(strangers_.extract(strangers_.begin()).value());
  }
  const Action again = [this, &listener, remote] { admit(listener, remote); };
  try {
    reactor_.when_readable(listener.get(), again);
  } catch (const std::exception&) {
    // The process is out of descriptors, so retry later. New connections wait in the listen
    // backlog.
    after(100ms, again);
  }
}

LinkId Network::connect(const Address& address, Target target, Handler& handler) {
  Failure why{Failure::Kind::unreachable, "it takes no links from other hosts"};
  try {
    const bool local = address.machine == machine_;
    if (local || !address.host.empty()) {
      const LinkId id = add(local ? open_ring_stream(connect_local(address.socket))
                                  : tls_.open(connect_remote(address.host, address.port)),
                            &handler)
                            .id;
      send(id, [&](wire::Builder message) { write_hello(message, credentials_, target); });
      interrupt();
      return id;
    }
  } catch (const Broken& broken) {
    why = broken.why;
  } catch (const std::exception& error) {
    why.text = error.what();
  }
  const LinkId id{last_link_ += 2};
  post([&handler, id, why] { handler.on_closed(id, why); });
  return id;
}

Network::Link& Network::add(std::unique_ptr<Stream> stream, Handler* handler) {
  const LinkId id{last_link_ += 2};
  reactor_.add(stream->fd(), raw(id), !stream->in_memory());
  Link& link =
      *links_.emplace(id, new Link{id, FramedStream(std::move(stream)), handler}).first->second;
  heat(link);
  return link;
}

void Network::send_frame(LinkId id, std::span<const std::byte> frame) {
  const auto found = links_.find(id);
  if (found == links_.end() || found->second->ending) return;
  Link& link = *found->second;
  link.used = true;
  // If the I/O thread is awake, have it busy-poll this connection for the reply. If the thread is
  // asleep, the reply's arrival wakes it.
  if (!reactor_.sleeping()) heat(link);
  try {
    Stream& stream = link.frames.stream();
    const bool is_first = std::exchange(link.written_in_turn, turn_) != turn_;
    if (stream.in_memory()) {
      if (!is_first) stream.hold_wake_up();
      link.frames.write(frame);
      if (!stream.owes_wake_up()) return;
    } else if (is_first || link.frames.unsent() + frame.size() >= kBatchBytes) {
      return link.frames.write(frame);
    } else {
      link.frames.queue(frame);
    }
    // Add this connection to the busy-polled set: only those connections are flushed.
    heat(link);
    reactor_.interrupt();
  } catch (const Broken& broken) {
    end(link, broken.why);
  }
}

void Network::send_parts(LinkId id, std::span<const std::byte> first,
                         std::span<const std::byte> second) {
  const auto found = links_.find(id);
  if (found == links_.end() || found->second->ending) return;
  Link& link = *found->second;
  try {
    link.frames.write(first);
    link.frames.write(second);
  } catch (const Broken& broken) {
    end(link, broken.why);
  }
}

void Network::abandon() {
  // A forked child closes the network descriptors that it inherited. If the child forks again, the
  // grandchild must not repeat that, since the descriptor numbers may have been reused.
  if (std::exchange(is_abandoned_, true)) return;
  for (const auto& [id, link] : links_) ::close(link->frames.stream().fd());
  listeners_.local.reset();
  listeners_.remote.reset();
  reactor_.abandon();
}

void Network::flush(LinkId except) {
  for (Link* link : hot_) {
    if (link->id == except) continue;
    try {
      link->frames.flush();
    } catch (const Broken& broken) {
      end(*link, broken.why);
    }
  }
}

void Network::close(LinkId id) {
  const auto found = links_.find(id);
  if (found != links_.end()) {
    end(*found->second, {Failure::Kind::unreachable, "we closed the link"});
  }
}

void Network::close_all() {
  for (const auto& [id, link] : links_) close(id);
}

void Network::end(Link& link, Failure why) {
  if (!link.ending) link.ending = std::move(why);
  heat(link);
  interrupt();
}

void Network::heat(Link& link) {
  if (std::exchange(link.hot, true)) return;
  link.frames.stream().watch();
  hot_.push_back(&link);
}

void Network::interrupt() {
  interrupted_ = true;
  reactor_.interrupt();
}

void Network::turn(Lock& lock, TimePoint deadline, Waiting waiting) {
  ++turn_;
  interrupted_ = false;
  const TimePoint start = steady_now();
  bool handled = serve_hot_links();
  if (start >= next_sweep_) {
    next_sweep_ = start + kSweepInterval;
    handled |= poll(lock, start);
    rest_links(true);
  }
  if (handled || start >= deadline) return;

  if (waiting == Waiting::spin_first && spin_policy_.should_spin()) {
    handled = spin(lock, start);
    spin_policy_.record(handled);
    if (handled) return;
  }
  if (!interrupted_ && rest_links(false)) poll(lock, deadline);
}

bool Network::spin(Lock& lock, TimePoint start) {
  const bool rings =
      std::ranges::any_of(hot_, [](Link* link) { return link->frames.stream().in_memory(); });
  for (TimePoint now = start; now - start < SpinPolicy::kLimit;) {
    const bool yields = spin_policy_.may_yield(now) &&
                        (spin_policy_.shares_core() || now - start >= kRingsOnlySpin);
    lock.unlock();
    const TimePoint before = yields ? steady_now() : now;
    yields ? void(sched_yield()) : relax();
    now = steady_now();
    lock.lock();
    if (yields) spin_policy_.record_yield(before, now);
    if (interrupted_) return true;
    const Duration rings_only = spin_policy_.shares_core() ? kRingsOnlyYield : kRingsOnlySpin;
    if (rings && now - start < rings_only ? serve_hot_links() : poll(lock, now)) return true;
  }
  return false;
}

bool Network::poll(Lock& lock, TimePoint deadline) {
  const bool ran = reactor_.wait(lock, deadline, edges_);
  for (const std::uint64_t key : edges_) {
    const auto found = links_.find(LinkId{key});
    if (found == links_.end()) continue;
    Link& link = *found->second;
    heat(link);
    try {
      link.frames.stream().on_edge();
    } catch (const std::exception& error) {
      end(link, {Failure::Kind::unreachable, error.what()});
    }
  }
  edges_.clear();
  return serve_hot_links() || ran;
}

bool Network::serve_hot_links() {
  bool handled = false;
  // Iterate by index, since a message handler may append to this list of busy-polled connections.
  for (std::size_t i = 0; i < hot_.size();) {
    Link& link = *hot_[i];
    if (!link.ending) {
      handled |= serve(link);
      ++i;
      continue;
    }
    // Deliver what has already arrived. The loop is bounded, since the peer may still be sending.
    for (int reads = 0; reads < 1024 && link.handler != nullptr && serve(link); ++reads) {
    }
    hot_.erase(hot_.begin() + static_cast<std::ptrdiff_t>(i));
    remove(link);
    handled = true;
  }
  return handled;
}

bool Network::serve(Link& link) {
  try {
    if (link.ending) link.frames.stream().on_edge();
    const bool read = link.frames.fill();
    link.used |= read;
    while (read && (link.handler != nullptr || !link.ending)) {
      const auto frame = link.frames.next(link.greeted ? wire::kMaxFrameBytes : kMaxHandshakeBytes);
      if (!frame) break;
      deliver(link, wire::FrameReader(*frame).root());
    }
    link.frames.flush();
    return read;
  } catch (const Broken& broken) {
    end(link, broken.why);
  } catch (const std::exception& error) {
    end(link,
        {Failure::Kind::unreachable, fmt::format("it sent a bad message ({})", error.what())});
  }
  return false;
}

void Network::deliver(Link& link, wire::Reader message) {
  if (link.greeted) return link.handler->on_message(link.id, message);
  if (link.handler != nullptr) {
    if (message.isFailure()) {
      throw Broken(wire::read(message.getFailure()).text, Failure::Kind::error);
    }
    link.greeted = true;
    return;
  }
  auto refusal = refusal_of(message, credentials_);
  const auto acceptor =
      refusal ? acceptors_.end() : acceptors_.find(Target{message.getHello().getTarget()});
  if (acceptor == acceptors_.end()) {
    ReplyTo{link.id}.fail(*this,
                          {.text = refusal.value_or("another process has that address now")});
    link.frames.flush();
    throw Broken("refused");
  }
  link.handler = acceptor->second;
  link.greeted = true;
  strangers_.erase(link.id);
  ReplyTo{link.id}.done(*this);
}

void Network::remove(Link& link) {
  const std::unique_ptr<Link> gone = std::move(links_.extract(link.id).mapped());
  strangers_.erase(gone->id);
  reactor_.remove(gone->frames.stream().fd());
  if (gone->handler != nullptr) {
    gone->handler->on_closed(gone->id, gone->ending.value_or(Failure{}));
  }
}

bool Network::rest_links(bool only_idle) {
  flush();
  std::erase_if(hot_, [&](Link* link) {
    const bool busy = std::exchange(link->used, false) && only_idle;
    if (busy || link->ending) return false;
    link->hot = !link->frames.stream().rest();
    return !link->hot;
  });
  return hot_.empty();
}

}  // namespace rlrun::link
