#include "runtime/head/control/actor_factory.hpp"

#include <fmt/format.h>

namespace rlrun::head {
namespace {

std::string name_of(const ActorGroup::State& actor_group, std::size_t rank) {
  return actor_group.spawn->getGrouped() ? fmt::format("{}/{}", actor_group.name, rank)
                                         : actor_group.name;
}

/// Returns a rank's placement request. In a placement group, rank i defaults to bundle i.
placement::Request request_of(const ActorGroup::State& actor_group, std::size_t rank) {
  placement::Request request = actor_group.request;
  const bool by_rank = actor_group.spawn->getGrouped() && request.group != placement::RequestId{} &&
                       request.bundle == placement::Request::kAnyBundle;
  if (by_rank) request.bundle = static_cast<int>(rank);
  return request;
}

}  // namespace

std::variant<std::shared_ptr<ActorGroup>, Failure> ActorFactory::create(wire::Spawn::Reader spawn,
                                                                        ClientId caller) {
  const auto ids = wire::read_ids<ActorId>(spawn.getActors());
  ActorGroup::State state{
      ids.at(0),
      spawn.getName().size() > 0 ? wire::read(spawn.getName())
                                 : tables_.actor_table.generate_name(wire::read(spawn.getType())),
      wire::keep(spawn), DriverId{spawn.getDriver()}, wire::read(spawn.getRequest())};
  actor_scheduler_.follow_node(state.request.filter);
  const bool reserves =
      spawn.getCollective() && spawn.getGrouped() && state.request.group == placement::RequestId{};
  if (reserves) {
    if (auto refusal = reserve_for_collective(state, ids.size())) return *refusal;
  }
  const auto refusal = refusal_of(state, ids.size());
  std::shared_ptr<ActorGroup> actor_group;
  if (!refusal) {
    if (spawn.getDetached()) {
      state.driver = tables_.drivers.open_detached(*tables_.drivers.find(state.driver));
    }
    actor_group = tables_.actor_table.add_group(state);
    add_members(actor_group, ids, spawn.getConstructor() == 0 ? caller : ClientId{});
  }
  // Release the placement group that was created implicitly for the new actors. They keep running
  // in it, and its bundles are freed when the last of them ends.
  if (reserves) placement_groups_.release(state.request.group);
  if (refusal) return *refusal;
  return actor_group;
}

std::vector<ActorId> ActorFactory::superseded_by(wire::Spawn::Reader spawn) {
  if (!spawn.getMakerRestarted()) return {};
  const std::string name = wire::read(spawn.getName());
  for (unsigned rank = 0; rank < spawn.getActors().size(); ++rank) {
    const Actor* holder =
        tables_.actor_table.find(spawn.getGrouped() ? fmt::format("{}/{}", name, rank) : name);
    if (holder != nullptr && holder->spawn().getMaker() == spawn.getMaker() &&
        !tables_.clients.lives(ClientId{holder->spawn().getMakerClient()})) {
      return holder->group().state->members;
    }
  }
  return {};
}

std::optional<Failure> ActorFactory::reserve_for_collective(ActorGroup::State& actor_group,
                                                            std::size_t count) {
  const Resources each = actor_group.request.resources;
  const std::uint64_t order = tables_.order.next();
  // Derive the placement group's id from the actor group's id. The result is even and actor ids are
  // odd, so they never collide. Adding a sequence number gives a retried spawn a new id.
  const placement::RequestId group{raw(actor_group.id) + 2 * order + 1};
  const auto spec = wire::build<wire::Reserve>([&](wire::Reserve::Builder to) {
    to.setId(raw(group));
    wire::write(to, {std::vector(count, each), each.gpus > 0 ? Placement::pack : Placement::spread,
                     actor_group.request.filter});
  });
  actor_group.request = {.resources = each, .group = group};
  return placement_groups_.reserve(*spec, order, actor_group.name);
}

std::optional<Failure> ActorFactory::refusal_of(const ActorGroup::State& actor_group,
                                                std::size_t count) {
  const auto cannot = [&](const char* why) {
    return Failure{.text = fmt::format("cannot spawn {}: {}", actor_group.name, why)};
  };
  const Drivers::Driver* driver = tables_.drivers.find(actor_group.driver);
  if (driver == nullptr || driver->ending || !driver->program) {
    return cannot("its driver has ended");
  }
  if (actor_group.spawn->getSupervisor() != 0) {
    const auto strategy =
        tables_.supervisors.strategy_of(SupervisorId{actor_group.spawn->getSupervisor()});
    if (!strategy) return cannot("its supervisor is gone");
    if (actor_group.spawn->getCollective() && count > 1 &&
        strategy != wire::Supervise::Strategy::ONE_FOR_ALL) {
      return cannot(
          "collective ranks must restart together, so their supervisor must be one_for_all");
    }
  }
  for (std::size_t rank = actor_group.members.size(); rank < actor_group.members.size() + count;
       ++rank) {
    const std::string name = name_of(actor_group, rank);
    if (tables_.actor_table.find(name) != nullptr) {
      return Failure{.text = fmt::format("an actor named '{}' exists already", name)};
    }
    // Outside a placement group all ranks request the same resources, so only the first needs a
    // feasibility check.
    if (rank > actor_group.members.size() && actor_group.request.group == placement::RequestId{})
      continue;
    if (const auto reason = actor_scheduler_.why_infeasible(request_of(actor_group, rank))) {
      return Failure{Failure::Kind::unplaceable, name + " " + *reason};
    }
  }
  return std::nullopt;
}

std::optional<Failure> ActorFactory::extend(const std::shared_ptr<ActorGroup>& actor_group,
                                            const std::vector<ActorId>& ids) {
  actor_scheduler_.follow_node(actor_group->state.modify().request.filter);
  auto refusal = refusal_of(*actor_group->state, ids.size());
  if (!refusal) add_members(actor_group, ids, {});
  return refusal;
}

void ActorFactory::add_members(const std::shared_ptr<ActorGroup>& actor_group,
                               const std::vector<ActorId>& ids, ClientId lessee) {
  ActorGroup::State& group = actor_group->state.modify();
  const wire::Spawn::Reader spawn = *group.spawn;
  std::vector<Actor*> added;
  for (const ActorId id : ids) {
    const std::size_t rank = group.members.size();
    group.members.push_back(id);
    added.push_back(&tables_.actor_table.add(
        {.id = id,
         .name = name_of(group, rank),
         .type = wire::read(spawn.getType()),
         .rank = static_cast<int>(rank),
         .driver = group.driver,
         .retry = spawn.getRetry(),
         .snapshot = spawn.getSnapshot(),
         .concurrency = spawn.getConcurrency(),
         .max_open_calls = spawn.getMaxOpenCalls(),
         .lessee = lessee,
         .order = tables_.order.next(),
         .state = {
             journal_, id, {.actor_group = actor_group, .request = request_of(group, rank)}}}));
  }
  group.members_created += ids.size();
  for (Actor* actor : added) lifecycle_.begin(*actor);
}

}  // namespace rlrun::head
