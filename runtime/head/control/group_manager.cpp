#include "runtime/head/control/group_manager.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::head {
namespace {

/// For the watchers of a group to come back to a restarted head.
constexpr std::chrono::seconds kReturnGrace{1};

Failure gone() {
  return {Failure::Kind::actor_died,
          "this group is gone: its driver has ended, or it belongs to another cluster"};
}

}  // namespace

void Teams::add(const std::shared_ptr<Team>& team) {
  Entry& entry = entries_.emplace(team->id, Entry{team}).first->second;
  if (lives(*team)) names_[team->name] = team->id;
  if (team->leaving.empty()) return;
  entry.resizes.push_back({{}, team->members.size()});
  io_.after(kReturnGrace, [this, group = team->id] {
    if (const auto found = entries_.find(group); found != entries_.end()) {
      begin_resize(found->second);
    }
  });
}

bool Teams::lives(const Team& team) {
  return std::ranges::any_of(team.members,
                             [&](ActorId id) { return roster_.find(id)->phase != Phase::DEAD; });
}

void Teams::write(wire::GroupState::Builder to, const Team& team) {
  to.setId(raw(team.id));
  to.setName(wire::text(team.name));
  wire::write(to.initMembers(team.members.size()), team.members);
}

void Teams::find(const link::ReplyTo& asker, const std::string& name) {
  const auto found = names_.find(name);
  if (found == names_.end() || !lives(*entries_.at(found->second).team)) return asker.done(io_);
  asker.answer(io_, [&](wire::Builder message) {
    write(message.initGroupState(), *entries_.at(found->second).team);
  });
}

void Teams::watch(const link::ReplyTo& asker, ActorId group) {
  const auto found = entries_.find(group);
  if (found == entries_.end()) return asker.fail(io_, gone());
  found->second.watchers.insert(asker.link);
  by_link_[asker.link].insert(group);
  asker.answer(
      io_, [&](wire::Builder message) { write(message.initGroupState(), *found->second.team); });
}

void Teams::resize(const link::ReplyTo& asker, wire::Resize::Reader request) {
  const auto found = entries_.find(ActorId{request.getGroup()});
  if (found == entries_.end()) return asker.fail(io_, gone());
  found->second.resizes.push_back({asker, request.getSize(), request.getSeed()});
  if (found->second.resizes.size() == 1) begin_resize(found->second);
}

std::optional<Failure> Teams::change_members(Entry& entry, const Resize& resize) {
  Team& team = *entry.team;
  if (team.spawn->getCollective()) {
    return Failure{.text = fmt::format("{} is collective, so it cannot be resized", team.name)};
  }
  if (!team.leaving.empty()) return std::nullopt;
  // Its constructor's arguments went with its last member.
  if (!lives(team)) {
    return Failure{Failure::Kind::actor_died,
                   fmt::format("{} cannot be resized: all its members are dead", team.name)};
  }
  if (resize.size <= team.members.size()) {
    team.leaving.assign(team.members.begin() + static_cast<std::ptrdiff_t>(resize.size),
                        team.members.end());
    team.members.resize(resize.size);
    roster_.touch(entry.team);
    return std::nullopt;
  }
  // A request that is sent again must not bring back the ids of members that have left since.
  IdSource source(resize.seed + team.hired);
  std::vector<ActorId> ids(resize.size - team.members.size());
  std::ranges::generate(ids, [&] { return source.next<ActorId>(); });
  return hiring_.extend(entry.team, ids);
}

void Teams::begin_resize(Entry& entry) {
  const ActorId group = entry.team->id;
  if (const auto failure = change_members(entry, entry.resizes.front())) {
    return end_resize(group, failure);
  }
  entry.unaware = entry.watchers;
  for (const ActorId id : entry.team->leaving) {
    const std::set<LinkId>& callers = roster_.find(id)->watchers;
    entry.unaware.insert(callers.begin(), callers.end());
  }
  for (const LinkId link : entry.unaware) {
    by_link_[link].insert(group);
    entry.watchers.insert(link);
    io_.send(link, [&](wire::Builder message) {
      auto state = message.initGroupState();
      write(state, *entry.team);
      wire::write(state.initLeaving(entry.team->leaving.size()), entry.team->leaving);
    });
  }
  if (entry.unaware.empty()) dismiss_leavers(entry);
}

void Teams::on_seen(LinkId link, ActorId group) {
  const auto found = entries_.find(group);
  if (found != entries_.end() && found->second.unaware.erase(link) == 1 &&
      found->second.unaware.empty()) {
    dismiss_leavers(found->second);
  }
}

void Teams::on_closed(LinkId link) {
  const auto groups = by_link_.extract(link);
  if (!groups) return;
  for (const ActorId group : groups.mapped()) {
    if (const auto found = entries_.find(group); found != entries_.end()) {
      found->second.watchers.erase(link);
    }
    on_seen(link, group);
  }
}

void Teams::dismiss_leavers(Entry& entry) {
  const std::vector<ActorId> leaving = entry.team->leaving;
  const Action one_less = countdown(
      leaving.size() + 1, [this, group = entry.team->id] { end_resize(group, std::nullopt); });
  for (const ActorId id : leaving) lifecycle_.kill(id, "left its group in a resize", one_less);
  one_less();
}

void Teams::end_resize(ActorId group, const std::optional<Failure>& failure) {
  const auto found = entries_.find(group);
  if (found == entries_.end()) return;
  found->second.team->leaving.clear();
  roster_.touch(found->second.team);
  std::deque<Resize>& resizes = found->second.resizes;
  failure ? resizes.front().asker.fail(io_, *failure) : resizes.front().asker.done(io_);
  resizes.pop_front();
  if (!resizes.empty()) begin_resize(found->second);
}

void Teams::forget(DriverId driver) {
  std::erase_if(entries_, [&](const auto& pair) {
    const Entry& entry = pair.second;
    if (entry.team->driver != driver) return false;
    roster_.touch(entry.team);
    for (const Resize& resize : entry.resizes) resize.asker.fail(io_, gone());
    if (const auto name = names_.find(entry.team->name);
        name != names_.end() && name->second == pair.first) {
      names_.erase(name);
    }
    return true;
  });
}

}  // namespace rlrun::head
