#include "runtime/head/tables/actor_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace rlrun::head {

namespace {

constexpr std::size_t kExpiredRecords = 100;

template <class Key>
std::vector<ActorId> listed(const std::map<Key, std::set<ActorId>>& index, Key key) {
  const auto found = index.find(key);
  if (found == index.end()) return {};
  return {found->second.begin(), found->second.end()};
}

template <class Key>
void unlist(std::map<Key, std::set<ActorId>>& index, Key key, ActorId id) {
  const auto found = index.find(key);
  if (found != index.end() && found->second.erase(id) == 1 && found->second.empty()) {
    index.erase(found);
  }
}

}  // namespace

Roster::Roster(Journal& journal) : journal_(journal) {
  journal_.declare(Kind::TEAM, std::bind_front(&Roster::describe_team, this));
}

bool Roster::describe_team(std::uint64_t id, wire::Record::Builder record) {
  if (const auto team = teams_[ActorId{id}].lock()) {
    head::write(record.initTeam(), *team);
    return true;
  }
  teams_.erase(ActorId{id});
  return false;
}

Roster::Restored Roster::restore(const Records& records) {
  Restored restored;
  std::map<std::uint64_t, std::shared_ptr<Team>> teams;
  for (const auto& [id, record] : records.of(Kind::TEAM)) {
    const auto& team = teams[id] = std::make_shared<Team>(read(record->getTeam()));
    teams_[team->id] = team;
    if (team->spawn->getGrouped()) restored.groups.push_back(team);
  }
  for (const auto& [id, record] : records.of(Kind::ACTOR)) {
    Actor& actor = add(read(record->getActor()));
    if (actor.phase == Phase::DEAD) continue;
    actor.team = teams.at(record->getActor().getTeam());
    restored.living.push_back(&actor);
  }
  std::ranges::sort(restored.living, {}, &Actor::order);
  return restored;
}

void Roster::touch(const std::shared_ptr<Team>& team) {
  teams_[team->id] = team;
  journal_.touch(Kind::TEAM, team->id);
}

Actor& Roster::add(Actor actor) {
  if (actor.phase != Phase::DEAD) names_[actor.name] = actor.id;
  by_driver_[actor.driver].insert(actor.id);
  if (actor.is_leased()) by_lessee_[actor.lessee].insert(actor.id);
  const ActorId id = actor.id;
  return actors_.emplace(id, std::move(actor)).first->second;
}

void Roster::retire(Actor& actor) {
  names_.erase(actor.name);
  // If this is the last that points to it, its record goes.
  if (actor.team.use_count() == 1) touch(actor.team);
  actor.team.reset();
  touch(actor);
}

void Roster::expire(ActorId id) {
  expired_.push_back(id);
  if (expired_.size() <= kExpiredRecords) return;
  if (Actor* oldest = find(expired_.front())) erase(*oldest);
  expired_.pop_front();
}

void Roster::erase(Actor& actor) {
  touch(actor);
  for (const LinkId link : actor.watchers) unlist(by_watcher_, link, actor.id);
  unlist(by_driver_, actor.driver, actor.id);
  unlist(by_lessee_, actor.lessee, actor.id);
  actors_.erase(ActorId{actor.id});
}

void Roster::forget(DriverId driver) {
  for (const ActorId id : made_by(driver)) erase(actors_.at(id));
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
  // An earlier head may have given some out.
  for (;;) {
    std::string name = fmt::format("{}#{}", type, ++invented_);
    if (!names_.contains(name) && !names_.contains(name + "/0")) return name;
  }
}

std::vector<ActorId> Roster::made_by(DriverId driver) const { return listed(by_driver_, driver); }

std::vector<ActorId> Roster::leased_to(ClientId client) const { return listed(by_lessee_, client); }

void Roster::watch(LinkId link, ActorId id) {
  Actor* actor = find(id);
  journal_.send(link, [&](wire::Builder message) {
    auto state = message.initActorState();
    if (actor != nullptr) return head::write(state, *actor);
    state.setId(raw(id));
    state.setPhase(Phase::DEAD);
    state.setLastDeath(
        "is gone: it was killed, its driver has ended, or it belongs to another cluster");
  });
  if (actor == nullptr) return;
  actor->watchers.insert(link);
  by_watcher_[link].insert(id);
}

void Roster::publish(const Actor& actor) {
  touch(actor);
  for (const LinkId link : actor.watchers) {
    journal_.send(link,
                  [&](wire::Builder message) { head::write(message.initActorState(), actor); });
  }
}

void Roster::on_closed(LinkId link) {
  for (const ActorId id : listed(by_watcher_, link)) actors_.at(id).watchers.erase(link);
  by_watcher_.erase(link);
}

std::vector<const Actor*> Roster::all() const {
  std::vector<const Actor*> actors;
  actors.reserve(actors_.size());
  for (const auto& [id, actor] : actors_) actors.push_back(&actor);
  std::ranges::sort(actors, [](const Actor* one, const Actor* other) {
    return strverscmp(one->name.c_str(), other->name.c_str()) < 0;
  });
  return actors;
}

}  // namespace rlrun::head
