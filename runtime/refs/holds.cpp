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

}  // namespace

Holds::Holds(Clock& clock, link::RpcClient& directory, ClientId client)
    : clock_(clock), directory_(directory) {
  directory_.introduce_as(client, std::bind_front(&Holds::describe, this));
}

HoldPtr Holds::announce(ObjectId id, std::size_t size, NodeId home) {
  HoldPtr hold = share(id, held_[id] = {{}, size, home});
  ask({hold}, [&](wire::Builder message) { write(message.initAnnounce(), id, size, home); });
  return hold;
}

HoldPtr Holds::adopt(ObjectId id, std::size_t size, NodeId home) {
  Entry& entry = held_.try_emplace(id, Entry{{}, size, home}).first->second;
  if (HoldPtr hold = entry.hold.lock()) return hold;
  HoldPtr hold = share(id, entry);
  if (!entry.recorded) unsent_.push_back(hold);
  return hold;
}

HoldPtr Holds::share(ObjectId id, Entry& entry) {
  HoldPtr hold(new Hold{id, entry.size, entry.home}, [this, &clock = clock_](const Hold* last) {
    clock.post([this, id = last->id] { release(id); });
    delete last;
  });
  entry.hold = hold;
  return hold;
}

void Holds::when_recorded(Action action) {
  if (!unsent_.empty()) {
    const std::vector<HoldPtr> holds = std::exchange(unsent_, {});
    ask(holds, [&](wire::Builder message) {
      wire::write(message.initHold(holds.size()), holds | std::views::transform(&Hold::id));
    });
  }
  if (unanswered_.empty()) return action();
  unanswered_.rbegin()->second.waiters.push_back(std::move(action));
}

void Holds::ask(std::vector<HoldPtr> holds, const link::RpcClient::Build& build) {
  unanswered_.emplace(++last_request_, Request{std::move(holds)});
  directory_.ask(build, std::bind_front(&Holds::on_answer, this, last_request_));
}

void Holds::on_answer(std::uint64_t number, wire::Reader answer) {
  const auto found = unanswered_.find(number);
  const Request request = std::move(found->second);
  const auto later = unanswered_.erase(found);
  // The answer is a failure if the head is lost. The `when_recorded` callbacks still run then, and
  // their next operation reports that failure.
  for (const HoldPtr& hold : request.holds) held_.at(hold->id).recorded = true;
  if (answer.isMissed()) {
    for (const std::uint64_t id : answer.getMissed()) {
      Entry& entry = held_.at(ObjectId{id});
      entry.recorded = false;
      entry.hold.lock()->missed = true;
    }
  }
  // A restarted head may acknowledge reference updates out of order. If an earlier update is still
  // unacknowledged, defer this update's callbacks until that one is acknowledged too.
  if (later != unanswered_.begin()) {
    std::ranges::copy(request.waiters, std::back_inserter(std::prev(later)->second.waiters));
    return;
  }
  for (const Action& waiter : request.waiters) waiter();
}

void Holds::release(ObjectId id) {
  const auto entry = held_.find(id);
  if (entry == held_.end() || !entry->second.hold.expired()) return;
  held_.erase(entry);
  directory_.tell([&](wire::Builder message) { message.initRelease(1).set(0, raw(id)); });
}

void Holds::describe(wire::Introduction::Builder to) const {
  std::vector<ObjectId> unrecorded;
  for (const auto& [id, entry] : held_) {
    if (!entry.recorded) unrecorded.push_back(id);
  }
  wire::write(to.initUnrecorded(unrecorded.size()), unrecorded);
  auto recorded = to.initRecorded(held_.size() - unrecorded.size());
  unsigned index = 0;
  for (const auto& [id, entry] : held_) {
    if (entry.recorded) write(recorded[index++], id, entry.size, entry.home);
  }
}

}  // namespace rlrun::refs
