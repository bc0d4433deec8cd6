#include "runtime/head/hiring.hpp"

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

std::variant<std::shared_ptr<Team>, Failure> Hiring::hire(wire::Spawn::Reader spawn, LinkId asker) {
  const auto ids = wire::read_ids<ActorId>(spawn.getActors());
  auto team = std::make_shared<Team>(Team{ids.at(0),
                                          spawn.getName().size() > 0
                                              ? wire::read(spawn.getName())
                                              : roster_.invent_name(wire::read(spawn.getType())),
                                          wire::keep(spawn), wire::read(spawn.getRequest())});
  const bool reserves =
      spawn.getCollective() && spawn.getGrouped() && team->request.group == placement::Ticket{};
  if (reserves) {
    if (auto refusal = reserve_for_collective(*team, ids.size())) return *refusal;
  }
  const auto refusal = extend(team, ids, asker);
  // From here on it lasts as long as its actors.
  if (reserves) lifecycle_.staffing().reservations().release(team->request.group);
  if (refusal) return *refusal;
  return team;
}

std::optional<Failure> Hiring::reserve_for_collective(Team& team, std::size_t count) {
  const Resources& each = team.request.resources;
  // An actor's id is odd, so this is no actor's.
  const placement::Ticket group{raw(team.id) + 1};
  auto refusal = lifecycle_.staffing().reservations().reserve(
      group, DriverId{team.spawn->getDriver()},
      {std::vector(count, each), each.gpus > 0 ? Placement::pack : Placement::spread,
       team.request.filter},
      team.name);
  team.request = {.resources = each, .group = group};
  return refusal;
}

std::optional<Failure> Hiring::refusal_of(const Team& team, std::size_t count) {
  const auto cannot = [&](const char* why) {
    return Failure{.text = fmt::format("cannot spawn {}: {}", team.name, why)};
  };
  const Drivers::Driver* driver = drivers_.find(DriverId{team.spawn->getDriver()});
  if (driver == nullptr || driver->ending || !driver->program) {
    return cannot("its driver has ended");
  }
  if (team.spawn->getSupervisor() != 0) {
    const auto strategy = lifecycle_.strategy_of(SupervisorId{team.spawn->getSupervisor()});
    if (!strategy) return cannot("its supervisor is gone");
    if (team.spawn->getCollective() && count > 1 &&
        strategy != RestartPolicy::Strategy::one_for_all) {
      return cannot(
          "collective ranks must restart together, so their supervisor must be one_for_all");
    }
  }
  for (std::size_t rank = team.members.size(); rank < team.members.size() + count; ++rank) {
    const std::string name = name_of(team, rank);
    if (roster_.find(name) != nullptr) {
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
                                      const std::vector<ActorId>& ids, LinkId asker) {
  if (auto refusal = refusal_of(*team, ids.size())) return refusal;
  const wire::Spawn::Reader spawn = *team->spawn;
  std::vector<Actor*> hired;
  for (const ActorId id : ids) {
    const std::size_t rank = team->members.size();
    team->members.push_back(id);
    hired.push_back(&roster_.add({.id = id,
                                  .name = name_of(*team, rank),
                                  .type = wire::read(spawn.getType()),
                                  .rank = static_cast<int>(rank),
                                  .driver = DriverId{spawn.getDriver()},
                                  .supervisor = SupervisorId{spawn.getSupervisor()},
                                  .retry = spawn.getRetry(),
                                  .concurrency = spawn.getConcurrency(),
                                  .lessee = spawn.getConstructor() == 0 ? asker : LinkId{},
                                  .spawn = team->spawn,
                                  .team = team,
                                  .request = request_of(*team, rank)}));
  }
  for (Actor* actor : hired) lifecycle_.begin(*actor);
  return std::nullopt;
}

}  // namespace rlrun::head
