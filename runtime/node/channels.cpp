#include "runtime/node/channels.hpp"

#include <fmt/format.h>

#include "runtime/refs/value_wire.hpp"

namespace rlrun::node {
namespace {

Failure gone() {
  return {Failure::Kind::object_lost, "the channel ended with the driver that it belonged to"};
}

/// Returns the error for a send to a closed channel. The sending process prefixes the error's
/// message with the channel's name.
Failure closed() { return {Failure::Kind::closed, "is closed"}; }

}  // namespace

Channels::Channels(link::Io& io, const Address& head, const Address& daemon, NodeId node,
                   Duration node_timeout, std::uint64_t seed)
    : io_(io),
      node_(node),
      directory_(io, head, link::Target::directory, "the head"),
      holds_(io, daemon, link::daemon_client(node)),
      ids_(seed),
      answers_(io, directory_, ids_, refs::ReplyCache::retention_under(node_timeout)) {
  // Never time out on this connection. Only the node's heartbeat timeout decides that the head is
  // unreachable.
  directory_.set_patience(forever);
  directory_.introduce_as(link::daemon_client(node));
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
      return receive(*asker, message.getReceive());
    case wire::Message::WITHDRAW:
      if (const CallId request{asker->caller, message.getWithdraw()}; blocked_.contains(request)) {
        finish(request, Failure{Failure::Kind::cancelled, "the call was cancelled"});
      }
      return answers_.answer(*asker, {});
    case wire::Message::CLOSE_CHANNEL:
      if (const ChannelId id{message.getCloseChannel()}; channels_.contains(id)) {
        channels_.at(id).closed = true;
        settle(id);
      }
      return answers_.answer(*asker, {});
    default:
      return answers_.answer(
          *asker, Failure{.text = "the daemon does not know this request; is its rlrun older?"});
  }
}

bool Channels::is_own(wire::ChannelUse::Reader use) const {
  return use.getNode() == raw(node_) && !has_ended_(DriverId{use.getDriver()});
}

void Channels::send(CallId asker, wire::ChannelUse::Reader send) {
  Waiter sender{asker, refs::read(send.getItem(), holds_)};
  const refs::HoldList objects = refs::holds_in(sender.item);
  holds_.when_recorded(
      objects, [this, id = ChannelId{send.getChannel()}, sender = std::move(sender),
                limit = Duration{send.getLimit()}, is_own = is_own(send)] {
        if (answers_.sessions().link_of(sender.asker.caller) == LinkId{}) {
          return answers_.retract(sender.asker);
        }
        if (refs::has_missed(sender.item)) {
          return answers_.answer(sender.asker,
                                 Failure{Failure::Kind::object_lost, "the item was freed"});
        }
        if (!channels_.contains(id))
          return answers_.answer(sender.asker, is_own ? closed() : gone());
        wait(id, channels_.at(id).senders, sender, limit, "stayed full; the item was not sent");
      });
}

void Channels::receive(CallId asker, wire::ChannelUse::Reader receive) {
  const ChannelId id{receive.getChannel()};
  if (!channels_.contains(id)) {
    return answers_.answer(asker, is_own(receive) ? refs::Outcome{} : gone());
  }
  wait(id, channels_.at(id).receivers, {asker}, Duration{receive.getLimit()}, "stayed empty");
}

void Channels::on_closed(LinkId link, const Failure& /*why*/) {
  const ClientId away = answers_.on_closed(link);
  for (auto next = blocked_.lower_bound({away, 0});
       next != blocked_.end() && next->first.caller == away;) {
    const CallId asker = next++->first;
    dequeue(asker);
    answers_.retract(asker);
  }
}

void Channels::forget_drivers(const HasEnded& has_ended) {
  has_ended_ = has_ended;
  std::erase_if(channels_, [&](const auto& entry) {
    const Channel& channel = entry.second;
    if (!has_ended(channel.driver)) return false;
    while (!channel.senders.empty()) finish(channel.senders.front().asker, gone());
    while (!channel.receivers.empty()) finish(channel.receivers.front().asker, gone());
    return true;
  });
}

void Channels::wait(ChannelId id, std::list<Waiter>& queue, Waiter waiter, Duration limit,
                    const char* timeout) {
  const CallId asker = waiter.asker;
  blocked_[asker] = {&queue, queue.insert(queue.end(), std::move(waiter))};
  settle(id);
  const auto place = blocked_.find(asker);
  if (place == blocked_.end()) return;
  place->second.waiter->timer = timers_.at(later(io_.now(), limit), [this, id, asker, timeout] {
    finish(asker,
           Failure{Failure::Kind::timeout, fmt::format("{} {}", channels_.at(id).name, timeout)});
  });
}

refs::Value Channels::dequeue(CallId asker) {
  const auto [queue, waiter] = blocked_.extract(asker).mapped();
  timers_.cancel(waiter->timer);
  refs::Value item = std::move(waiter->item);
  queue->erase(waiter);
  return item;
}

void Channels::finish(CallId asker, refs::Outcome outcome) {
  dequeue(asker);
  answers_.answer(asker, std::move(outcome));
}

void Channels::settle(ChannelId id) {
  auto& [name, capacity, driver, is_closed, items, senders, receivers] = channels_.at(id);
  for (;;) {
    if (!receivers.empty() && !items.empty()) {
      finish(receivers.front().asker, std::move(items.front()));
      items.pop_front();
    } else if (!senders.empty() && is_closed) {
      finish(senders.front().asker, closed());
    } else if (!senders.empty() && items.size() < capacity) {
      const CallId sender = senders.front().asker;
      items.push_back(dequeue(sender));
      answers_.answer(sender, {});
    } else if (!receivers.empty() && is_closed) {
      finish(receivers.front().asker, {});
    } else {
      break;
    }
  }
  if (is_closed && items.empty()) channels_.erase(id);
}

}  // namespace rlrun::node
