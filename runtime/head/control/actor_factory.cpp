#include "runtime/head/control/actor_factory.hpp"

#include <fmt/format.h>

namespace rlrun::head {
namespace {

std::string name_of(const Team& team, std::size_t rank) {
  return team.spawn->getGrouped() ? fmt::format("{}/{}", team.name, rank) : team.name;
}

/// In a placement group, a group's ranks take a bundle each.
placement::Request request_of(const Team& team, std::size_t rank) {
  placement::Request request = team.request;
  const bool by_rank = team.spawn->getGrouped() && request.group != placement::Ticket{} &&
                       request.bundle == placement::Request::kAnyBundle;
  if (by_rank) request.bundle = static_cast<int>(rank);
  return request;
}

}  // namespace

std::variant<std::shared_ptr<Team>, Failure> Hiring::hire(wire::Spawn::Reader spawn,
                                                          ClientId asker) {
  const auto ids = wire::read_ids<ActorId>(spawn.getActors());
  auto team = std::make_shared<Team>(
      Team{ids.at(0),
           spawn.getName().size() > 0 ? wire::read(spawn.getName())
                                      : books_.roster.invent_name(wire::read(spawn.getType())),
           wire::keep(spawn), DriverId{spawn.getDriver()}, wire::read(spawn.getRequest())});
  lifecycle_.staffing().follow_node(team->request.filter);
  const bool reserves =
      spawn.getCollective() && spawn.getGrouped() && team->request.group == placement::Ticket{};
  if (reserves) {
    if (auto refusal = reserve_for_collective(*team, ids.size())) return *refusal;
  }
  const auto refusal = refusal_of(*team, ids.size());
  if (!refusal) {
    if (spawn.getDetached()) {
      team->driver = books_.drivers.open_detached(*books_.drivers.find(team->driver));
    }
    add_members(team, ids, spawn.getConstructor() == 0 ? asker : ClientId{});
  }
  // From here on it lasts as long as its actors.
  if (reserves) lifecycle_.staffing().reservations().release(team->request.group);
  if (refusal) return *refusal;
  return team;
}

std::vector<ActorId> Hiring::superseded_by(wire::Spawn::Reader spawn) {
  if (!spawn.getMakerRestarted()) return {};
  const std::string name = wire::read(spawn.getName());
  for (unsigned rank = 0; rank < spawn.getActors().size(); ++rank) {
    const Actor* holder =
        books_.roster.find(spawn.getGrouped() ? fmt::format("{}/{}", name, rank) : name);
    if (holder != nullptr && holder->spawn().getMaker() == spawn.getMaker() &&
        !books_.clients.lives(ClientId{holder->spawn().getMakerClient()})) {
      return holder->team->members;
    }
  }
  return {};
}

std::optional<Failure> Hiring::reserve_for_collective(Team& team, std::size_t count) {
  const Resources each = team.request.resources;
  const std::uint64_t order = books_.next_order();
  // An actor's id is odd, so this is no actor's; nor that of a spawn which was refused before.
  const placement::Ticket group{raw(team.id) + 2 * order + 1};
  const auto spec = wire::build<wire::Reserve>([&](wire::Reserve::Builder to) {
    to.setId(raw(group));
    wire::write(to, {std::vector(count, each), each.gpus > 0 ? Placement::pack : Placement::spread,
                     team.request.filter});
  });
  team.request = {.resources = each, .group = group};
  return lifecycle_.staffing().reservations().reserve(*spec, order, team.name);
}

std::optional<Failure> Hiring::refusal_of(const Team& team, std::size_t count) {
  const auto cannot = [&](const char* why) {
    return Failure{.text = fmt::format("cannot spawn {}: {}", team.name, why)};
  };
  const Drivers::Driver* driver = books_.drivers.find(team.driver);
  if (driver == nullptr || driver->ending || !driver->program) {
    return cannot("its driver has ended");
  }
  if (team.spawn->getSupervisor() != 0) {
    const auto strategy = books_.supervisors.strategy_of(SupervisorId{team.spawn->getSupervisor()});
    if (!strategy) return cannot("its supervisor is gone");
    if (team.spawn->getCollective() && count > 1 &&
        strategy != wire::Supervise::Strategy::ONE_FOR_ALL) {
      return cannot(
          "collective ranks must restart together, so their supervisor must be one_for_all");
    }
  }
  for (std::size_t rank = team.members.size(); rank < team.members.size() + count; ++rank) {
    const std::string name = name_of(team, rank);
    if (books_.roster.find(name) != nullptr) {
      return Failure{.text = fmt::format("an actor named '{}' exists already", name)};
    }
    // Outside a placement group, all ranks ask for the same.
    if (rank > team.members.size() && team.request.group == placement::Ticket{}) continue;
    if (const auto reason = lifecycle_.staffing().why_hopeless(request_of(team, rank))) {
      return Failure{Failure::Kind::unplaceable, name + " " + *reason};
    }
  }
  return std::nullopt;
}

std::optional<Failure> Hiring::extend(const std::shared_ptr<Team>& team,
                                      const std::vector<ActorId>& ids) {
  lifecycle_.staffing().follow_node(team->request.filter);
  auto refusal = refusal_of(*team, ids.size());
  if (!refusal) add_members(team, ids, {});
  return refusal;
}

void Hiring::add_members(const std::shared_ptr<Team>& team, const std::vector<ActorId>& ids,
                         ClientId lessee) {
  const wire::Spawn::Reader spawn = *team->spawn;
  std::vector<Actor*> hired;
  for (const ActorId id : ids) {
    const std::size_t rank = team->members.size();
    team->members.push_back(id);
    hired.push_back(&books_.roster.add({.id = id,
                                        .name = name_of(*team, rank),
                                        .type = wire::read(spawn.getType()),
                                        .rank = static_cast<int>(rank),
                                        .driver = team->driver,
                                        .retry = spawn.getRetry(),
                                        .snapshot = spawn.getSnapshot(),
                                        .concurrency = spawn.getConcurrency(),
                                        .lessee = lessee,
                                        .team = team,
                                        .request = request_of(*team, rank),
                                        .order = books_.next_order()}));
  }
  team->hired += ids.size();
  books_.roster.touch(team);
  for (Actor* actor : hired) lifecycle_.begin(*actor);
}

}  // namespace rlrun::head
