#include <rlrun/channel.hpp>

#include <fmt/format.h>

#include "actors/core/access.hpp"
#include "actors/core/process.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {

/// One request to the node daemon that hosts a channel. The daemon enforces the request's time
/// limit, if there is one.
class ChannelRequest {
 public:
  /// Sends the request. If the answer takes long, a diagnostic says what this process is waiting
  /// for: `awaited` followed by the channel's name, as in "room in channel rollouts".
  ChannelRequest(const ChannelHandle& channel, const char* awaited,
                 const link::RpcClient::Build& build)
      : channel_(channel), label_(fmt::format("{} {}", awaited, channel.name)) {
    if (channel.id == 0) throw Error("this Channel is empty: it was never assigned");
    const link::Lock lock = process_.loop.lock();
    client_ = &process_.channels_of(NodeId{channel.node},
                                    {channel.machine, channel.socket, channel.host, channel.port},
                                    channel.hostname);
    request_ = client_->ask(build, [this, answered = answered_](refs::Outcome outcome) {
      outcome_ = std::move(outcome);
      answered->resolve({});
    });
  }
  ChannelRequest(const ChannelRequest&) = delete;

  /// Waits for the node daemon's reply. Returns the channel item that the reply carries, or null if
  /// it carries none.
  FuturePtr wait() {
    link::Lock lock = process_.loop.lock();
    process_.wait(lock, kNever, [&] { return answered_->settled(); }, [&] { return label_; });
    return take_item();
  }

  /// Like `wait`, for a coroutine. If the coroutine is cancelled, this asks the daemon to withdraw
  /// the request, and the daemon's answer says whether the request had already taken effect.
  Async<FuturePtr> async_wait() {
    Futures answer{.futures = {&answered_, 1}};
    try {
      co_await answer;
    } catch (const Cancelled&) {
      const link::Lock lock = process_.loop.lock();
      client_->withdraw(request_);
    }
    answer.is_interruptible = false;
    co_await answer;
    co_return take_item();
  }

 private:
  FuturePtr take_item() {
    if (auto* item = std::get_if<refs::Value>(&outcome_)) {
      return std::make_shared<refs::Future>(std::move(*item));
    }
    const auto* failure = std::get_if<Failure>(&outcome_);
    if (failure == nullptr) return nullptr;
    if (failure->kind == Failure::Kind::closed) throw Closed(channel_.name + " " + failure->text);
    if (failure->kind != Failure::Kind::unreachable) failure->raise();
    throw ObjectLost(fmt::format("{} is lost with its node, {}", channel_.name, channel_.hostname));
  }

  Process& process_ = Process::get();
  const ChannelHandle& channel_;
  std::string label_;
  FuturePtr answered_ = refs::Future::pending(label_.c_str());
  refs::Outcome outcome_;
  caller::ChannelClient* client_ = nullptr;
  std::uint64_t request_ = 0;
};

namespace {

void write_use(wire::ChannelUse::Builder to, const ChannelHandle& channel, TimePoint deadline) {
  to.setChannel(channel.id);
  to.setLimit((deadline == kNever ? forever : deadline - steady_now()).count());
  to.setDriver(channel.driver);
  to.setNode(channel.node);
}

/// Returns a function that builds the message for sending `item` to the channel. The object refs in
/// `item` must have resolved or failed. `channel` and `item` must outlive the request.
link::RpcClient::Build send_request(const ChannelHandle& channel, const refs::Value& item,
                                    TimePoint deadline) {
  if (const auto excess = refs::exceeds_limits(item, wire::kMaxCallBytes)) excess->raise();
  return [&, deadline](wire::Builder message) {
    write_use(message.initSend(), channel, deadline);
    refs::write(message.getSend().initItem(), item, Process::get().ids);
  };
}

link::RpcClient::Build receive_request(const ChannelHandle& channel, Duration limit) {
  return [&, deadline = deadline_after(limit)](wire::Builder message) {
    write_use(message.initReceive(), channel, deadline);
  };
}

/// Returns a future that resolves once every object ref in `item` has resolved or failed.
FuturePtr readiness_of(const refs::Value& item) {
  FuturePtr ready = refs::Future::pending("a ref in an item for a channel");
  const link::Lock lock = Process::get().loop.lock();
  refs::when_ready(item, [ready] { ready->resolve({}); });
  return ready;
}

}  // namespace

ChannelHandle open_channel(const ChannelSpec& spec) {
  const std::string name = spec.name.empty() ? "a channel" : "channel " + spec.name;
  if (spec.capacity == 0) throw Error(name + " needs a capacity of at least 1");
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  const Address& daemon = process.daemon();
  ChannelHandle channel{raw(process.ids.next<ChannelId>()),
                        name,
                        process.self.node.id,
                        process.self.node.hostname,
                        daemon.machine,
                        daemon.socket,
                        daemon.host,
                        daemon.port,
                        raw(process.driver)};
  lock.unlock();
  ChannelRequest(channel, "the making of", [&](wire::Builder message) {
    auto body = message.initOpenChannel();
    body.setId(channel.id);
    body.setName(wire::text(name));
    body.setCapacity(spec.capacity);
    body.setDriver(channel.driver);
  }).wait();
  return channel;
}

void send(const ChannelHandle& channel, Writer item, Duration limit) {
  const TimePoint deadline = deadline_after(limit);
  const refs::Value value = Access::value_of(std::move(item));
  if (!value.refs.empty()) {
    Process& process = Process::get();
    link::Lock lock = process.loop.lock();
    const auto describe = [&] { return "a ref in an item for " + channel.name; };
    if (!process.wait(lock, deadline, [&] { return refs::is_ready(value); }, describe)) {
      throw Timeout("timed out waiting for " + describe());
    }
  }
  ChannelRequest(channel, "room in", send_request(channel, value, deadline)).wait();
}

Async<void> async_send(ChannelHandle channel, Writer item, Duration limit) {
  const TimePoint deadline = deadline_after(limit);
  const refs::Value value = Access::value_of(std::move(item));
  const FuturePtr ready = readiness_of(value);
  const Futures its_refs{.futures = {&ready, 1}, .limit = limit};
  co_await its_refs;
  ChannelRequest request(channel, "room in", send_request(channel, value, deadline));
  co_await request.async_wait();
}

FuturePtr receive(const ChannelHandle& channel, Duration limit) {
  return ChannelRequest(channel, "an item from", receive_request(channel, limit)).wait();
}

Async<FuturePtr> async_receive(ChannelHandle channel, Duration limit) {
  // Check for cancellation first, or a loop over a channel that is never empty would not notice it.
  if (cancelled()) throw Cancelled("the call was cancelled");
  ChannelRequest request(channel, "an item from", receive_request(channel, limit));
  FuturePtr item = co_await request.async_wait();
  co_return item;
}

void close(const ChannelHandle& channel) {
  ChannelRequest(channel, "the closing of", [&](wire::Builder message) {
    message.setCloseChannel(channel.id);
  }).wait();
}

}  // namespace rlrun::detail
