#include "runtime/refs/holds.hpp"

#include <algorithm>
#include <ranges>

namespace rlrun::refs {
namespace {

void write(wire::Object::Builder to, ObjectId id, std::size_t size, NodeId home) {
  to.setId(raw(id));
  to.setSize(size);
  to.setHome(raw(home));
}

void write(capnp::List<wire::Object>::Builder to, const HoldList& holds) {
  for (unsigned index = 0; const HoldPtr& hold : holds) {
    write(to[index++], hold->id, hold->size, hold->home);
  }
}

}  // namespace

Holds::Holds(link::Io& io, Address daemon, ClientId client)
    : clock_(io), daemon_(io, std::move(daemon), link::Target::holds, "this node's daemon") {
  daemon_.set_patience(forever);
  daemon_.introduce_as(client, std::bind_front(&Holds::describe, this));
}

HoldPtr Holds::announce(ObjectId id, std::size_t size, NodeId home) {
  HoldPtr hold = share(id, held_[id] = {{}, size, home, State::asked});
  ask({wire::Message::ANNOUNCE, {hold}});
  return hold;
}

HoldPtr Holds::adopt(ObjectId id, std::size_t size, NodeId home) {
  Entry& entry = held_.try_emplace(id, Entry{{}, size, home}).first->second;
  if (HoldPtr hold = entry.hold.lock()) return hold;
  return share(id, entry);
}

HoldPtr Holds::share(ObjectId id, Entry& entry) {
  HoldPtr hold(new Hold{id, entry.size, entry.home, entry.state == State::missed},
               [this, &clock = clock_](const Hold* last) {
                 clock.post([this, id = last->id] { release(id); });
                 delete last;
               });
  entry.hold = hold;
  return hold;
}

HoldList Holds::all() const {
  HoldList holds;
  for (const auto& [id, entry] : held_) {
    if (HoldPtr hold = entry.hold.lock()) holds.push_back(std::move(hold));
  }
  return holds;
}

void Holds::when_recorded(const HoldList& holds, Action action) {
  HoldList unsent;
  std::vector<Entry*> awaited;
  for (const HoldPtr& hold : holds) {
    Entry& entry = held_.at(hold->id);
    if (entry.state > State::asked) continue;
    if (std::exchange(entry.state, State::asked) == State::unsent) unsent.push_back(hold);
    awaited.push_back(&entry);
  }
  if (awaited.empty()) return action();
  const Action one_less = countdown(awaited.size(), std::move(action));
  for (Entry* entry : awaited) entry->waiters.push_back(one_less);
  if (!unsent.empty()) ask({wire::Message::HOLD, std::move(unsent)});
}

void Holds::when_published(const HoldList& holds, Action action) {
  HoldList unknown;
  std::ranges::copy_if(holds, std::back_inserter(unknown), [&](const HoldPtr& hold) {
    return held_.at(hold->id).state != State::published;
  });
  if (unknown.empty()) return action();
  ask({wire::Message::PUBLISH, std::move(unknown), std::move(action)});
}

void Holds::ask(Request request) {
  unanswered_.emplace(++last_request_, std::move(request));
  send(last_request_);
}

void Holds::send(std::uint64_t number) {
  const Request& request = unanswered_.at(number);
  const HoldList& holds = request.holds;
  daemon_.ask(
      [&](wire::Builder message) {
        if (request.kind == wire::Message::PUBLISH) {
          return wire::write(message.initPublish(holds.size()),
                             holds | std::views::transform(&Hold::id));
        }
        write(request.kind == wire::Message::HOLD ? message.initHold(holds.size())
                                                  : message.initAnnounce(holds.size()),
              holds);
      },
      std::bind_front(&Holds::on_answer, this, number));
}

void Holds::on_answer(std::uint64_t number, wire::Reader answer) {
  if (answer.isFailure() && !has_given_up_) return;
  const auto found = unanswered_.extract(number);
  if (!found) return;
  const Request& request = found.mapped();
  if (answer.isMissed()) {
    for (const std::uint64_t id : answer.getMissed()) {
      Entry& entry = held_.at(ObjectId{id});
      entry.state = State::missed;
      entry.hold.lock()->missed = true;
    }
  }
  std::vector<Action> waiters;
  for (const HoldPtr& hold : request.holds) {
    Entry& entry = held_.at(hold->id);
    if (entry.state != State::missed) {
      entry.state = std::max(entry.state, request.done ? State::published : State::recorded);
    }
    std::ranges::move(std::exchange(entry.waiters, {}), std::back_inserter(waiters));
  }
  for (const Action& waiter : waiters) waiter();
  if (request.done) request.done();
}

void Holds::move_to(Address daemon, Action done) {
  has_given_up_ = false;
  daemon_.move_to(std::move(daemon));
  for (const auto& [number, request] : unanswered_) send(number);
  HoldList recorded = all();
  std::erase_if(recorded,
                [&](const HoldPtr& hold) { return held_.at(hold->id).state < State::recorded; });
  if (recorded.empty()) return done();
  ask({wire::Message::PUBLISH, std::move(recorded), std::move(done)});
}

void Holds::give_up() {
  has_given_up_ = true;
  daemon_.close();
  for (const auto& [number, request] : unanswered_) send(number);
}

void Holds::release(ObjectId id) {
  const auto entry = held_.find(id);
  if (entry == held_.end() || !entry->second.hold.expired()) return;
  held_.erase(entry);
  daemon_.tell([&](wire::Builder message) { message.initRelease(1).set(0, raw(id)); });
}

void Holds::describe(wire::Introduction::Builder to) const {
  std::vector<ObjectId> unrecorded;
  for (const auto& [id, entry] : held_) {
    if (entry.state < State::recorded) unrecorded.push_back(id);
  }
  wire::write(to.initUnrecorded(unrecorded.size()), unrecorded);
  auto recorded = to.initRecorded(held_.size() - unrecorded.size());
  unsigned index = 0;
  for (const auto& [id, entry] : held_) {
    if (entry.state >= State::recorded) write(recorded[index++], id, entry.size, entry.home);
  }
}

}  // namespace rlrun::refs
