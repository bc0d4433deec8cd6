#include <rlrun/channel.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "actors/core/access.hpp"
#include "actors/core/process.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {
namespace {

constexpr std::chrono::seconds kWaitBeforeWatching{1};

using Answer = std::optional<refs::Outcome>;

caller::ChannelClient& service_of(Process& process, const ChannelHandle& channel) {
  if (channel.id == 0) throw Error("this Channel is empty: it was never assigned");
  return process.channels_of(NodeId{channel.node},
                             {channel.machine, channel.socket, channel.host, channel.port},
                             channel.hostname);
}

/// Polls the head about the channel's node for as long as `waiting` lives, and tells `service` if
/// the node is lost. A node that falls silent closes no link, so a wait would not notice by itself.
void watch_node(Process& process, caller::ChannelClient& service, std::uint64_t node,
                const std::weak_ptr<Answer>& waiting) {
  process.control.ask([](wire::Builder message) { message.setAwaitNodes(0); },
                      [&process, &service, node, waiting](wire::Reader answer) {
                        if (waiting.expired()) return;
                        bool alive = false;
                        if (answer.isStatus()) {
                          for (const auto state : answer.getStatus().getNodes()) {
                            alive |= state.getAlive() && state.getNode().getId() == node;
                          }
                        }
                        if (!alive) return service.on_node_lost();
                        process.loop.network().after(
                            process.node_timeout / 2, [&process, &service, node, waiting] {
                              if (!waiting.expired()) watch_node(process, service, node, waiting);
                            });
                      });
}

/// Sends one request to the channel's daemon, and returns the item in its answer, or null if there
/// is none. The daemon enforces the request's time limit, if it has one.
FuturePtr exchange(Process& process, link::Lock& lock, const ChannelHandle& channel,
                   const char* awaited, const link::RpcClient::Build& build) {
  caller::ChannelClient& service = service_of(process, channel);
  const auto outcome = std::make_shared<Answer>();
  service.ask(build, [outcome](refs::Outcome answer) { *outcome = std::move(answer); });
  const auto answered = [&] { return outcome->has_value(); };
  const auto describe = [&] { return fmt::format("{} {}", awaited, channel.name); };
  if (!process.wait(lock, deadline_after(kWaitBeforeWatching), answered, describe)) {
    if (process.node_timeout != Duration::zero()) {
      watch_node(process, service, channel.node, outcome);
    }
    process.wait(lock, kNever, answered, describe);
  }
  refs::Outcome answer = std::move(*outcome).value_or(refs::Outcome{});
  if (auto* item = std::get_if<refs::Value>(&answer)) {
    return std::make_shared<refs::Future>(std::move(*item));
  }
  const auto* failure = std::get_if<Failure>(&answer);
  if (failure == nullptr) return nullptr;
  if (failure->kind != Failure::Kind::unreachable) failure->raise();
  throw ObjectLost(fmt::format("{} is lost with its node, {}", channel.name, channel.hostname));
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
                        daemon.port};
  exchange(process, lock, channel, "the making of", [&](wire::Builder message) {
    auto body = message.initOpenChannel();
    body.setId(channel.id);
    body.setName(wire::text(name));
    body.setCapacity(spec.capacity);
    body.setDriver(raw(process.driver));
  });
  return channel;
}

void send(const ChannelHandle& channel, Writer item, Duration limit) {
  const TimePoint deadline = deadline_after(limit);
  const refs::Value value = Access::value_of(std::move(item));
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  const auto describe = [&] { return "a ref in an item for " + channel.name; };
  if (!process.wait(lock, deadline, [&] { return refs::is_ready(value); }, describe)) {
    throw Timeout("timed out waiting for " + describe());
  }
  if (const auto excess = refs::exceeds_limits(value, wire::kMaxCallBytes)) excess->raise();
  exchange(process, lock, channel, "room in", [&](wire::Builder message) {
    auto body = message.initSend();
    body.setChannel(channel.id);
    body.setLimit((deadline == kNever ? forever : deadline - steady_now()).count());
    refs::write(body.initItem(), value, process.ids);
  });
}

FuturePtr receive(const ChannelHandle& channel, Duration limit) {
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  return exchange(process, lock, channel, "an item from", [&](wire::Builder message) {
    auto body = message.initReceive();
    body.setChannel(channel.id);
    body.setLimit(limit.count());
  });
}

void close(const ChannelHandle& channel) {
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  exchange(process, lock, channel, "the closing of",
           [&](wire::Builder message) { message.setCloseChannel(channel.id); });
}

}  // namespace rlrun::detail
