#include "runtime/refs/holds.hpp"

namespace rlrun::refs {

HoldPtr Holds::announce(ObjectId id, std::size_t size) {
  ask([&](wire::Builder message) {
    auto announce = message.initAnnounce();
    announce.initObject().setId(raw(id));
    announce.getObject().setSize(size);
    announce.setNode(raw(node_));
  });
  held_[id];
  return adopt(id, size, node_);
}

HoldPtr Holds::adopt(ObjectId id, std::size_t size, NodeId home) {
  // An entry whose pointer has expired is still on record: its release has yet to run.
  const auto [entry, is_new] = held_.try_emplace(id);
  if (is_new) unsent_.push_back(id);
  if (HoldPtr hold = entry->second.lock()) return hold;
  HoldPtr hold(new Hold{id, size, home}, [this](const Hold* last) {
    clock_.post([this, id = last->id] { release(id); });
    delete last;
  });
  entry->second = hold;
  return hold;
}

void Holds::when_recorded(Action action) {
  if (!unsent_.empty()) {
    ask([&](wire::Builder message) { wire::write(message.initHold(unsent_.size()), unsent_); });
    unsent_.clear();
  }
  if (unanswered_.empty()) return action();
  unanswered_.back().push_back(std::move(action));
}

void Holds::ask(const link::Requester::Build& build) {
  if (!std::exchange(introduced_, true)) {
    directory_.tell([&](wire::Builder message) { message.setHolderOn(raw(node_)); });
  }
  unanswered_.emplace_back();
  // If the head is lost, the waiters go on as well: what they do next reports it.
  directory_.ask(build, [this](wire::Reader /*answer*/) {
    const std::vector<Action> waiters = std::move(unanswered_.front());
    unanswered_.pop_front();
    for (const Action& waiter : waiters) waiter();
  });
}

void Holds::release(ObjectId id) {
  const auto entry = held_.find(id);
  if (entry == held_.end() || !entry->second.expired()) return;
  held_.erase(entry);
  directory_.tell([&](wire::Builder message) { message.initRelease(1).set(0, raw(id)); });
}

}  // namespace rlrun::refs
