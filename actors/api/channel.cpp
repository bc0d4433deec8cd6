#include <rlrun/channel.hpp>

#include "actors/api/channel_request.hpp"
#include "actors/core/access.hpp"
#include "actors/core/call_context.hpp"

namespace rlrun::detail {

ChannelHandle open_channel(const ChannelSpec& spec) {
  const std::string name = spec.name.empty() ? "a channel" : "channel " + spec.name;
  if (spec.capacity == 0) throw Error(name + " needs a capacity of at least 1");
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  const Address& daemon = process.daemon();
  ChannelHandle channel{raw(process.ids.next<ChannelId>()),
                        name,
                        process.self().node.id,
                        process.self().node.hostname,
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
  ChannelRequest::send(channel, value, deadline).wait();
}

Async<void> async_send(ChannelHandle channel, Writer item, Duration limit) {
  const TimePoint deadline = deadline_after(limit);
  const refs::Value value = Access::value_of(std::move(item));
  const FuturePtr ready = readiness_of(value);
  const Futures its_refs{.futures = {&ready, 1}, .limit = limit};
  co_await its_refs;
  const ChannelRequest request = ChannelRequest::send(channel, value, deadline);
  co_await request.async_wait();
}

FuturePtr receive(const ChannelHandle& channel, Duration limit) {
  return ChannelRequest::receive(channel, limit).wait();
}

Async<FuturePtr> async_receive(ChannelHandle channel, Duration limit) {
  // Check for cancellation first, or a loop over a channel that is never empty would not notice it.
  if (cancelled()) throw_cancelled();
  const ChannelRequest request = ChannelRequest::receive(channel, limit);
  FuturePtr item = co_await request.async_wait();
  co_return item;
}

void close(const ChannelHandle& channel) {
  ChannelRequest(channel, "the closing of", [&](wire::Builder message) {
    message.setCloseChannel(channel.id);
  }).wait();
}

}  // namespace rlrun::detail
