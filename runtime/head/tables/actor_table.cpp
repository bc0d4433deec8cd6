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

ActorTable::ActorTable(Journal& journal, const placement::Scheduler& scheduler)
    : journal_(journal), scheduler_(scheduler) {
  journal_.declare(Kind::ACTOR, std::bind_front(&ActorTable::describe_actor, this));
  journal_.declare(Kind::ACTOR_GROUP, std::bind_front(&ActorTable::describe_actor_group, this));
}

bool ActorTable::describe_actor(std::uint64_t id, wire::Record::Builder record) {
  const Actor* actor = find(ActorId{id});
  if (actor == nullptr) return false;
  head::write(record.initActor(), *actor, scheduler_.position(placement::RequestId{id}));
  return true;
}

bool ActorTable::describe_actor_group(std::uint64_t id, wire::Record::Builder record) {
  if (const auto actor_group = groups_[ActorId{id}].lock()) {
    head::write(record.initActorGroup(), *actor_group->state);
    return true;
  }
  groups_.erase(ActorId{id});
  return false;
}

ActorTable::Restored ActorTable::restore(const Records& records) {
  Restored restored;
  std::map<std::uint64_t, std::shared_ptr<ActorGroup>> groups;
  for (const auto& [id, record] : records.of(Kind::ACTOR_GROUP)) {
    const auto& actor_group = groups[id] = insert(read(record->getActorGroup()));
    if (actor_group->state->spawn->getGrouped()) restored.groups.push_back(actor_group);
  }
  for (const auto& [id, record] : records.of(Kind::ACTOR)) {
    const auto from = record->getActor();
    const bool lives = from.getState().getPhase() != Phase::DEAD;
    Actor& actor = insert(read(from, journal_, lives ? groups.at(from.getActorGroup()) : nullptr));
    if (!lives) continue;
    restored.living.push_back(&actor);
    restored.positions[actor.id] = read(from.getAssignment());
  }
  std::ranges::sort(restored.living, {}, &Actor::order);
  return restored;
}

std::shared_ptr<ActorGroup> ActorTable::add_group(ActorGroup::State state) {
  journal_.touch(Kind::ACTOR_GROUP, state.id);
  return insert(std::move(state));
}

std::shared_ptr<ActorGroup> ActorTable::insert(ActorGroup::State state) {
  const ActorId id = state.id;
  auto actor_group = std::make_shared<ActorGroup>(ActorGroup{{journal_, id, std::move(state)}});
  groups_[id] = actor_group;
  return actor_group;
}

void ActorTable::erase_if_unused(const ActorGroup& actor_group) {
  journal_.touch(Kind::ACTOR_GROUP, actor_group.state->id);
}

Actor& ActorTable::add(Actor actor) {
  journal_.touch(Kind::ACTOR, actor.id);
  return insert(std::move(actor));
}

Actor& ActorTable::insert(Actor actor) {
  if (actor.state->phase != Phase::DEAD) names_[actor.name] = actor.id;
  by_driver_[actor.driver].insert(actor.id);
  if (actor.is_leased()) by_lessee_[actor.lessee].insert(actor.id);
  const ActorId id = actor.id;
  return actors_.emplace(id, std::move(actor)).first->second;
}

void ActorTable::retire(Actor& actor) {
  names_.erase(actor.name);
  if (actor.state->actor_group.use_count() == 1) erase_if_unused(actor.group());
  actor.state.modify().actor_group.reset();
}

void ActorTable::expire(ActorId id) {
  expired_.push_back(id);
  if (expired_.size() <= kExpiredRecords) return;
  if (Actor* oldest = find(expired_.front())) erase(*oldest);
  expired_.pop_front();
}

void ActorTable::erase(Actor& actor) {
  journal_.touch(Kind::ACTOR, actor.id);
  for (const LinkId link : actor.watchers) unlist(by_watcher_, link, actor.id);
  unlist(by_driver_, actor.driver, actor.id);
  unlist(by_lessee_, actor.lessee, actor.id);
  actors_.erase(ActorId{actor.id});
}

void ActorTable::forget(DriverId driver) {
  for (const ActorId id : made_by(driver)) erase(actors_.at(id));
}

Actor* ActorTable::find(ActorId id) {
  const auto found = actors_.find(id);
  return found == actors_.end() ? nullptr : &found->second;
}

Actor* ActorTable::find(const std::string& name) {
  const auto found = names_.find(name);
  return found == names_.end() ? nullptr : find(found->second);
}

std::string ActorTable::generate_name(const std::string& type) {
  // Skip the names in use: the counter starts over when the head restarts, so it may repeat a name
  // that was generated before.
  for (;;) {
    std::string name = fmt::format("{}#{}", type, ++last_generated_);
    if (!names_.contains(name) && !names_.contains(name + "/0")) return name;
  }
}

std::vector<ActorId> ActorTable::made_by(DriverId driver) const {
  return listed(by_driver_, driver);
}

std::vector<ActorId> ActorTable::leased_to(ClientId client) const {
  return listed(by_lessee_, client);
}

void ActorTable::watch(LinkId link, ActorId id) {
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

void ActorTable::publish(const Actor& actor) {
  journal_.touch(Kind::ACTOR, actor.id);
  for (const LinkId link : actor.watchers) {
    journal_.send(link,
                  [&](wire::Builder message) { head::write(message.initActorState(), actor); });
  }
}

void ActorTable::on_closed(LinkId link) {
  for (const ActorId id : listed(by_watcher_, link)) actors_.at(id).watchers.erase(link);
  by_watcher_.erase(link);
}

std::vector<const Actor*> ActorTable::all() const {
  std::vector<const Actor*> actors;
  actors.reserve(actors_.size());
  for (const auto& [id, actor] : actors_) actors.push_back(&actor);
  std::ranges::sort(actors, [](const Actor* one, const Actor* other) {
    return strverscmp(one->name.c_str(), other->name.c_str()) < 0;
  });
  return actors;
}

}  // namespace rlrun::head
