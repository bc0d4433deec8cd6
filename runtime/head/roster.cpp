#include "runtime/head/roster.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::head {

void write(wire::ActorState::Builder to, const Actor& actor) {
  to.setId(raw(actor.id));
  to.setName(wire::text(actor.name));
  to.setType(wire::text(actor.type));
  to.setPhase(actor.phase);
  to.setIncarnation(actor.incarnation);
  to.setNode(wire::text(actor.node));
  to.setPid(actor.pid);
  if (actor.phase == Phase::ALIVE) wire::write(to.initAddress(), actor.address);
  to.setRetry(actor.retry);
  to.setLastDeath(wire::text(actor.last_death));
  to.setWaitsFor(wire::text(actor.waits_for));
  to.setDiedFirst(actor.died_first);
  to.setConcurrency(actor.concurrency);
  to.setRecalled(actor.recalled);
}

Actor& Roster::add(Actor actor) {
  names_[actor.name] = actor.id;
  by_driver_[actor.driver].insert(actor.id);
  if (actor.lessee != LinkId{}) by_link_[actor.lessee].insert(actor.id);
  const ActorId id = actor.id;
  return actors_.emplace(id, std::move(actor)).first->second;
}

void Roster::retire(Actor& actor) {
  names_.erase(actor.name);
  actor.spawn.reset();
  actor.team.reset();
  // A lessee that has yet to watch must still learn why its worker died.
  if (actor.lessee != LinkId{} && (actor.doom || !actor.watchers.empty())) erase(actor);
}

void Roster::erase(Actor& actor) {
  actor.watchers.insert(actor.lessee);
  for (const LinkId link : actor.watchers) {
    if (const auto found = by_link_.find(link); found != by_link_.end()) {
      found->second.erase(actor.id);
    }
  }
  by_driver_[actor.driver].erase(actor.id);
  actors_.erase(ActorId{actor.id});
}

void Roster::forget(DriverId driver) {
  for (const ActorId id : made_by(driver)) erase(actors_.at(id));
  by_driver_.erase(driver);
}

Actor* Roster::find(ActorId id) {
  const auto found = actors_.find(id);
  return found == actors_.end() ? nullptr : &found->second;
}

Actor* Roster::find(const std::string& name) {
  const auto found = names_.find(name);
  return found == names_.end() ? nullptr : find(found->second);
}

std::string Roster::invent_name(const std::string& type) {
  return fmt::format("{}#{}", type, ++invented_);
}

std::vector<ActorId> Roster::made_by(DriverId driver) const {
  const auto found = by_driver_.find(driver);
  if (found == by_driver_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

void Roster::watch(LinkId link, ActorId id) {
  Actor* actor = find(id);
  links_.send(link, [&](wire::Builder message) {
    auto state = message.initActorState();
    if (actor != nullptr) return head::write(state, *actor);
    state.setId(raw(id));
    state.setPhase(Phase::DEAD);
    state.setLastDeath("is gone: its driver has ended, or it belongs to another cluster");
  });
  if (actor == nullptr) return;
  actor->watchers.insert(link);
  by_link_[link].insert(id);
}

void Roster::publish(const Actor& actor) {
  for (const LinkId link : actor.watchers) {
    links_.send(link, [&](wire::Builder message) { head::write(message.initActorState(), actor); });
  }
}

std::vector<ActorId> Roster::on_closed(LinkId link) {
  std::vector<ActorId> leased;
  const auto entry = by_link_.extract(link);
  if (!entry) return leased;
  for (const ActorId id : entry.mapped()) {
    Actor& actor = actors_.at(id);
    actor.watchers.erase(link);
    if (actor.lessee == link) leased.push_back(id);
  }
  return leased;
}

void Roster::write(wire::Status::Builder status) const {
  std::vector<const Actor*> shown;
  for (const auto& [id, actor] : actors_) {
    if (actor.lessee == LinkId{}) shown.push_back(&actor);
  }
  std::ranges::sort(shown, {}, &Actor::name);
  auto list = status.initActors(shown.size());
  for (unsigned i = 0; i < shown.size(); ++i) head::write(list[i], *shown[i]);
}

}  // namespace rlrun::head
