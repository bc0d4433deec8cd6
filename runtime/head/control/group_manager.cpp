#include "runtime/head/control/group_manager.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::head {
namespace {

/// How long a restarted head waits before it continues resizing an actor group. The delay gives the
/// clients that track the group's membership time to reconnect.
constexpr std::chrono::seconds kReturnGrace{1};

Failure gone() {
  return {Failure::Kind::actor_died,
          "this group is gone: its driver has ended, or it belongs to another cluster"};
}

}  // namespace

void GroupManager::add(const std::shared_ptr<ActorGroup>& actor_group) {
  Entry& entry = entries_.emplace(actor_group->state->id, Entry{actor_group}).first->second;
  if (lives(*actor_group)) names_[actor_group->state->name] = actor_group->state->id;
  if (actor_group->state->leaving.empty()) return;
  entry.resizes.push_back({{}, actor_group->state->members.size()});
  io_.after(kReturnGrace, [this, group = actor_group->state->id] {
    if (const auto found = entries_.find(group); found != entries_.end()) {
      begin_resize(found->second);
    }
  });
}

bool GroupManager::lives(const ActorGroup& actor_group) {
  return std::ranges::any_of(actor_group.state->members, [&](ActorId id) {
    return actor_table_.find(id)->state->phase != Phase::DEAD;
  });
}

void GroupManager::write(wire::GroupState::Builder to, const ActorGroup& actor_group) {
  to.setId(raw(actor_group.state->id));
  to.setName(wire::text(actor_group.state->name));
  wire::write(to.initMembers(actor_group.state->members.size()), actor_group.state->members);
}

void GroupManager::find(const link::ReplyTo& reply_to, const std::string& name) {
  const auto found = names_.find(name);
  if (found == names_.end() || !lives(*entries_.at(found->second).actor_group))
    return reply_to.done(io_);
  reply_to.answer(io_, [&](wire::Builder message) {
    write(message.initGroupState(), *entries_.at(found->second).actor_group);
  });
}

void GroupManager::watch(const link::ReplyTo& reply_to, ActorId group) {
  const auto found = entries_.find(group);
  if (found == entries_.end()) return reply_to.fail(io_, gone());
  found->second.watchers.insert(reply_to.link);
  by_link_[reply_to.link].insert(group);
  reply_to.answer(io_, [&](wire::Builder message) {
    write(message.initGroupState(), *found->second.actor_group);
  });
}

void GroupManager::resize(const link::ReplyTo& reply_to, wire::Resize::Reader request) {
  const auto found = entries_.find(ActorId{request.getGroup()});
  if (found == entries_.end()) return reply_to.fail(io_, gone());
  found->second.resizes.push_back({reply_to, request.getSize(), request.getSeed()});
  if (found->second.resizes.size() == 1) begin_resize(found->second);
}

std::optional<Failure> GroupManager::change_members(Entry& entry, const Resize& resize) {
  ActorGroup& actor_group = *entry.actor_group;
  if (actor_group.state->spawn->getCollective()) {
    return Failure{
        .text = fmt::format("{} is collective, so it cannot be resized", actor_group.state->name)};
  }
  if (!actor_group.state->leaving.empty()) return std::nullopt;
  // An actor group cannot be resized once all its actors are dead. New actors would need the
  // constructor's arguments, which the head released when the last actor died.
  if (!lives(actor_group)) {
    return Failure{
        Failure::Kind::actor_died,
        fmt::format("{} cannot be resized: all its members are dead", actor_group.state->name)};
  }
  if (resize.size <= actor_group.state->members.size()) {
    ActorGroup::State& state = actor_group.state.modify();
    state.leaving.assign(state.members.begin() + static_cast<std::ptrdiff_t>(resize.size),
                         state.members.end());
    state.members.resize(resize.size);
    return std::nullopt;
  }
  // Seed the new actors' ids with the request's seed plus the number of actors that this group has
  // ever created. Otherwise, a resent resize request could reuse the ids of removed actors.
  IdSource source(resize.seed + actor_group.state->members_created);
  std::vector<ActorId> ids(resize.size - actor_group.state->members.size());
  std::ranges::generate(ids, [&] { return source.next<ActorId>(); });
  return actor_factory_.extend(entry.actor_group, ids);
}

void GroupManager::begin_resize(Entry& entry) {
  const ActorId group = entry.actor_group->state->id;
  if (const auto failure = change_members(entry, entry.resizes.front())) {
    return end_resize(group, failure);
  }
  entry.unacknowledged = entry.watchers;
  for (const ActorId id : entry.actor_group->state->leaving) {
    const std::set<LinkId>& callers = actor_table_.find(id)->watchers;
    entry.unacknowledged.insert(callers.begin(), callers.end());
  }
  for (const LinkId link : entry.unacknowledged) {
    by_link_[link].insert(group);
    entry.watchers.insert(link);
    io_.send(link, [&](wire::Builder message) {
      auto state = message.initGroupState();
      write(state, *entry.actor_group);
      wire::write(state.initLeaving(entry.actor_group->state->leaving.size()),
                  entry.actor_group->state->leaving);
    });
  }
  if (entry.unacknowledged.empty()) kill_leaving_members(entry);
}

void GroupManager::on_seen(LinkId link, ActorId group) {
  const auto found = entries_.find(group);
  if (found != entries_.end() && found->second.unacknowledged.erase(link) == 1 &&
      found->second.unacknowledged.empty()) {
    kill_leaving_members(found->second);
  }
}

void GroupManager::on_closed(LinkId link) {
  const auto groups = by_link_.extract(link);
  if (!groups) return;
  for (const ActorId group : groups.mapped()) {
    if (const auto found = entries_.find(group); found != entries_.end()) {
      found->second.watchers.erase(link);
    }
    on_seen(link, group);
  }
}

void GroupManager::kill_leaving_members(Entry& entry) {
  const std::vector<ActorId> leaving = entry.actor_group->state->leaving;
  const Action one_less =
      countdown(leaving.size() + 1,
                [this, group = entry.actor_group->state->id] { end_resize(group, std::nullopt); });
  for (const ActorId id : leaving) lifecycle_.kill(id, "left its group in a resize", one_less);
  one_less();
}

void GroupManager::end_resize(ActorId group, const std::optional<Failure>& failure) {
  const auto found = entries_.find(group);
  if (found == entries_.end()) return;
  found->second.actor_group->state.modify().leaving.clear();
  std::deque<Resize>& resizes = found->second.resizes;
  failure ? resizes.front().reply_to.fail(io_, *failure) : resizes.front().reply_to.done(io_);
  resizes.pop_front();
  if (!resizes.empty()) begin_resize(found->second);
}

void GroupManager::forget(DriverId driver) {
  std::erase_if(entries_, [&](const auto& pair) {
    const Entry& entry = pair.second;
    if (entry.actor_group->state->driver != driver) return false;
    actor_table_.erase_if_unused(*entry.actor_group);
    for (const Resize& resize : entry.resizes) resize.reply_to.fail(io_, gone());
    if (const auto name = names_.find(entry.actor_group->state->name);
        name != names_.end() && name->second == pair.first) {
      names_.erase(name);
    }
    return true;
  });
}

}  // namespace rlrun::head
