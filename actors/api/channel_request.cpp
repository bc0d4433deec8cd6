#include "actors/api/channel_request.hpp"

#include <fmt/format.h>

#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {
namespace {

void write_use(wire::ChannelUse::Builder to, const ChannelHandle& channel, TimePoint deadline) {
  to.setChannel(channel.id);
  to.setLimit((deadline == kNever ? forever : deadline - steady_now()).count());
  to.setDriver(channel.driver);
  to.setNode(channel.node);
}

}  // namespace

ChannelRequest::ChannelRequest(const ChannelHandle& channel, const char* awaited,
                               const link::RpcClient::Build& build)
    : name_(channel.name),
      hostname_(channel.hostname),
      answer_(new Answer{fmt::format("{} {}", awaited, channel.name)}) {
  if (channel.id == 0) throw Error("this Channel is empty: it was never assigned");
  const link::Lock lock = process_.loop.lock();
  client_ = &process_.channels_of(NodeId{channel.node},
                                  {channel.machine, channel.socket, channel.host, channel.port},
                                  channel.hostname);
  request_ = client_->ask(build, [answer = answer_](refs::Outcome outcome) {
    answer->outcome = std::move(outcome);
    answer->arrival->resolve({});
  });
}

ChannelRequest ChannelRequest::send(const ChannelHandle& channel, const refs::Value& item,
                                    TimePoint deadline) {
  if (const auto excess = refs::exceeds_limits(item, wire::kMaxCallBytes)) excess->raise();
  return {channel, "room in", [&](wire::Builder message) {
            write_use(message.initSend(), channel, deadline);
            refs::write(message.getSend().initItem(), item, Process::get().ids);
          }};
}

ChannelRequest ChannelRequest::receive(const ChannelHandle& channel, Duration limit) {
  return {channel, "an item from", [&](wire::Builder message) {
            write_use(message.initReceive(), channel, deadline_after(limit));
          }};
}

void ChannelRequest::withdraw() const {
  const link::Lock lock = process_.loop.lock();
  client_->withdraw(request_);
}

FuturePtr ChannelRequest::item() const {
  if (auto* value = std::get_if<refs::Value>(&answer_->outcome)) {
    if (!answer_->item) answer_->item = std::make_shared<refs::Future>(std::move(*value));
    return answer_->item;
  }
  const auto* failure = std::get_if<Failure>(&answer_->outcome);
  if (failure == nullptr) return nullptr;
  if (failure->kind == Failure::Kind::closed) throw Closed(name_ + " " + failure->text);
  if (failure->kind != Failure::Kind::unreachable) failure->raise();
  throw ObjectLost(fmt::format("{} is lost with its node, {}", name_, hostname_));
}

FuturePtr ChannelRequest::wait() const {
  link::Lock lock = process_.loop.lock();
  process_.wait(
      lock, kNever, [&] { return answered()->settled(); }, [&] { return answer_->label; });
  return item();
}

Async<FuturePtr> ChannelRequest::async_wait() const {
  Futures answer{.futures = {&answered(), 1}};
  try {
    co_await answer;
  } catch (const Cancelled&) {
    withdraw();
  }
  answer.is_interruptible = false;
  co_await answer;
  co_return item();
}

FuturePtr readiness_of(const refs::Value& item) {
  FuturePtr ready = refs::Future::pending("a ref in an item for a channel");
  const link::Lock lock = Process::get().loop.lock();
  refs::when_ready(item, [ready] { ready->resolve({}); });
  return ready;
}

}  // namespace rlrun::detail
