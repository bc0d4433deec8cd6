#include "runtime/node/channels.hpp"

#include <fmt/format.h>

#include "runtime/refs/travel.hpp"

namespace rlrun::node {
namespace {

Failure gone() {
  return {Failure::Kind::object_lost, "the channel ended with the driver that it belonged to"};
}

}  // namespace

Channels::Channels(link::Io& io, const Address& head, NodeId node, std::uint64_t seed)
    : io_(io),
      directory_(io, head, link::Target::directory, "the head"),
      holds_(io, directory_, node),
      ids_(seed) {
  io_.accept(link::Target::channels, *this);
}

void Channels::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  auto& lent = lent_[link];
  switch (message.which()) {
    case wire::Message::OPEN_CHANNEL: {
      const auto spec = message.getOpenChannel();
      channels_.emplace(
          ChannelId{spec.getId()},
          Channel{wire::read(spec.getName()), spec.getCapacity(), DriverId{spec.getDriver()}});
      return asker.done(io_);
    }
    case wire::Message::SEND: {
      const auto send = message.getSend();
      Waiter sender{asker, refs::read(send.getItem(), holds_)};
      return holds_.when_recorded([this, id = ChannelId{send.getChannel()},
                                   sender = std::move(sender), limit = Duration{send.getLimit()}] {
        if (lent_.contains(sender.asker.link)) wait(id, &Channel::senders, sender, limit);
      });
    }
    case wire::Message::RECEIVE:
      return wait(ChannelId{message.getReceive().getChannel()}, &Channel::receivers, {asker},
                  Duration{message.getReceive().getLimit()});
    case wire::Message::RESULT_HELD:
      lent.erase(message.getRequest());
      return;
    case wire::Message::CLOSE_CHANNEL:
      if (Channel* channel = find(ChannelId{message.getCloseChannel()}, asker)) {
        channel->closed = true;
        settle(*channel);
        asker.done(io_);
      }
      return;
    default:
      return asker.fail(io_,
                        {.text = "the daemon does not know this request; is its rlrun older?"});
  }
}

void Channels::on_closed(LinkId link, const Failure& /*why*/) {
  lent_.erase(link);
  const auto on_link = [&](const Waiter& waiter) { return waiter.asker.link == link; };
  for (auto& [id, channel] : channels_) {
    channel.senders.remove_if(on_link);
    channel.receivers.remove_if(on_link);
  }
}

void Channels::on_driver_ended(DriverId driver) {
  std::erase_if(channels_, [&](const auto& entry) {
    const Channel& channel = entry.second;
    if (channel.driver != driver) return false;
    for (const Waiter& sender : channel.senders) sender.asker.fail(io_, gone());
    for (const Waiter& receiver : channel.receivers) receiver.asker.fail(io_, gone());
    return true;
  });
}

Channels::Channel* Channels::find(ChannelId id, const link::ReplyTo& asker) {
  const auto found = channels_.find(id);
  if (found != channels_.end()) return &found->second;
  asker.fail(io_, gone());
  return nullptr;
}

void Channels::wait(ChannelId id, std::list<Waiter> Channel::* queue, Waiter waiter,
                    Duration limit) {
  Channel* channel = find(id, waiter.asker);
  if (channel == nullptr) return;
  const TimePoint now = io_.now();
  if (limit < kNever - now) waiter.deadline = now + limit;
  (channel->*queue).push_back(std::move(waiter));
  settle(*channel);
  // The newest waiter is the last to be answered.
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
      waiter.asker.fail(io_, {Failure::Kind::timeout, fmt::format("{} {}", channel.name, what)});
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
      hand_over(receivers.front().asker, std::move(items.front()));
      items.pop_front();
      receivers.pop_front();
    } else if (!senders.empty() && closed) {
      senders.front().asker.fail(io_, {Failure::Kind::closed, fmt::format("{} is closed", name)});
      senders.pop_front();
    } else if (!senders.empty() && items.size() < capacity) {
      items.push_back(std::move(senders.front().item));
      senders.front().asker.done(io_);
      senders.pop_front();
    } else if (!receivers.empty() && closed) {
      receivers.front().asker.done(io_);
      receivers.pop_front();
    } else {
      return;
    }
  }
}

void Channels::hand_over(const link::ReplyTo& receiver, refs::Value item) {
  receiver.answer(io_,
                  [&](wire::Builder message) { refs::write(message.initValue(), item, ids_); });
  if (refs::has_objects(item)) lent_[receiver.link].emplace(receiver.request, std::move(item));
}

}  // namespace rlrun::node
