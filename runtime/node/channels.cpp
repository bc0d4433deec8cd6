#include "runtime/node/channels.hpp"

#include <fmt/format.h>

#include "runtime/refs/value_wire.hpp"

namespace rlrun::node {
namespace {

Failure gone() {
  return {Failure::Kind::object_lost, "the channel ended with the driver that it belonged to"};
}

}  // namespace

Channels::Channels(link::Io& io, const Address& head, NodeId node, Duration node_timeout,
                   std::uint64_t seed)
    : io_(io),
      directory_(io, head, link::Target::directory, "the head"),
      holds_(io, directory_, link::daemon_client(node)),
      ids_(seed),
      answers_(io, ids_, refs::ReplyCache::retention_under(node_timeout)) {
  // Never time out on this link: the node's lease decides when the head is lost.
  directory_.set_patience(forever);
  io_.accept(link::Target::channels, *this);
}

void Channels::on_message(LinkId link, wire::Reader message) {
  const auto asker = answers_.admit(link, message);
  if (!asker) return;
  switch (message.which()) {
    case wire::Message::OPEN_CHANNEL: {
      const auto spec = message.getOpenChannel();
      channels_.emplace(
          ChannelId{spec.getId()},
          Channel{wire::read(spec.getName()), spec.getCapacity(), DriverId{spec.getDriver()}});
      return answers_.answer(*asker, {});
    }
    case wire::Message::SEND:
      return send(*asker, message.getSend());
    case wire::Message::RECEIVE:
      return wait(ChannelId{message.getReceive().getChannel()}, &Channel::receivers, {*asker},
                  Duration{message.getReceive().getLimit()});
    case wire::Message::CLOSE_CHANNEL:
      if (Channel* channel = find(ChannelId{message.getCloseChannel()}, *asker)) {
        channel->closed = true;
        settle(*channel);
        answers_.answer(*asker, {});
      }
      return;
    default:
      return answers_.answer(
          *asker, Failure{.text = "the daemon does not know this request; is its rlrun older?"});
  }
}

void Channels::send(CallId asker, wire::ChannelUse::Reader send) {
  Waiter sender{asker, refs::read(send.getItem(), holds_)};
  holds_.when_recorded([this, id = ChannelId{send.getChannel()}, sender = std::move(sender),
                        limit = Duration{send.getLimit()}] {
    if (answers_.sessions().link_of(sender.asker.caller) == LinkId{}) {
      return answers_.retract(sender.asker);
    }
    if (!refs::has_missed(sender.item)) return wait(id, &Channel::senders, sender, limit);
    answers_.answer(sender.asker, Failure{Failure::Kind::object_lost, "the item was freed"});
  });
}

void Channels::on_closed(LinkId link, const Failure& /*why*/) {
  const ClientId away = answers_.on_closed(link);
  const auto leaves = [&](const Waiter& waiter) {
    if (waiter.asker.caller == away) answers_.retract(waiter.asker);
    return waiter.asker.caller == away;
  };
  for (auto& [id, channel] : channels_) {
    channel.senders.remove_if(leaves);
    channel.receivers.remove_if(leaves);
  }
}

void Channels::forget_drivers(const HasEnded& has_ended) {
  std::erase_if(channels_, [&](const auto& entry) {
    const Channel& channel = entry.second;
    if (!has_ended(channel.driver)) return false;
    for (const Waiter& sender : channel.senders) answers_.answer(sender.asker, gone());
    for (const Waiter& receiver : channel.receivers) answers_.answer(receiver.asker, gone());
    return true;
  });
}

Channels::Channel* Channels::find(ChannelId id, CallId asker) {
  const auto found = channels_.find(id);
  if (found != channels_.end()) return &found->second;
  answers_.answer(asker, gone());
  return nullptr;
}

void Channels::wait(ChannelId id, std::list<Waiter> Channel::* queue, Waiter waiter,
                    Duration limit) {
  Channel* channel = find(id, waiter.asker);
  if (channel == nullptr) return;
  waiter.deadline = later(io_.now(), limit);
  (channel->*queue).push_back(std::move(waiter));
  settle(*channel);
  // Waiters are answered in FIFO order. So if the queue is not empty, the new waiter is still at
  // its back.
  if (!(channel->*queue).empty()) set_alarm(id, *channel, (channel->*queue).back().deadline);
}

void Channels::set_alarm(ChannelId id, Channel& channel, TimePoint when) {
  if (when >= channel.alarm) return;
  channel.alarm = when;
  io_.after(std::max(when - io_.now(), Duration::zero()), [this, id] { time_out(id); });
}

void Channels::time_out(ChannelId id) {
  const auto found = channels_.find(id);
  if (found == channels_.end()) return;
  Channel& channel = found->second;
  const TimePoint now = io_.now();
  if (channel.alarm > now) return;
  channel.alarm = kNever;
  TimePoint next = kNever;
  const auto expire = [&](std::list<Waiter>& waiters, const char* what) {
    waiters.remove_if([&](const Waiter& waiter) {
      if (waiter.deadline > now) {
        next = std::min(next, waiter.deadline);
        return false;
      }
      answers_.answer(waiter.asker,
                      Failure{Failure::Kind::timeout, fmt::format("{} {}", channel.name, what)});
      return true;
    });
  };
  expire(channel.senders, "stayed full; the item was not sent");
  expire(channel.receivers, "stayed empty");
  set_alarm(id, channel, next);
}

void Channels::settle(Channel& channel) {
  auto& [name, capacity, driver, closed, items, senders, receivers, alarm] = channel;
  for (;;) {
    if (!receivers.empty() && !items.empty()) {
      answers_.answer(receivers.front().asker, std::move(items.front()));
      items.pop_front();
      receivers.pop_front();
    } else if (!senders.empty() && closed) {
      answers_.answer(senders.front().asker,
                      Failure{Failure::Kind::closed, fmt::format("{} is closed", name)});
      senders.pop_front();
    } else if (!senders.empty() && items.size() < capacity) {
      items.push_back(std::move(senders.front().item));
      answers_.answer(senders.front().asker, {});
      senders.pop_front();
    } else if (!receivers.empty() && closed) {
      answers_.answer(receivers.front().asker, {});
      receivers.pop_front();
    } else {
      return;
    }
  }
}

}  // namespace rlrun::node
