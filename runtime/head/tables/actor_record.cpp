#include "runtime/head/tables/actor_record.hpp"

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
  wire::write(to.initBlamed(actor.blamed.size()), actor.blamed);
  to.setBlamedAreOverdue(actor.blamed_are_overdue);
  to.setConcurrency(actor.concurrency);
  to.setRecalled(actor.recalled);
  to.setSnapshot(actor.snapshot);
  to.setIsService(actor.actor_group && actor.spawn().hasService());
  if (actor.phase == Phase::ALIVE && to.getIsService())
    wire::write(to.initEndpoint(), actor.endpoint);
  to.setFinished(actor.finished);
}

void write(wire::GroupRecord::Builder to, const ActorGroup& actor_group) {
  to.setSpawn(*actor_group.spawn);
  to.setName(wire::text(actor_group.name));
  to.setDriver(raw(actor_group.driver));
  wire::write(to.initRequest(), actor_group.request);
  wire::write(to.initMembers(actor_group.members.size()), actor_group.members);
  wire::write(to.initLeaving(actor_group.leaving.size()), actor_group.leaving);
  to.setHired(actor_group.members_created);
}

ActorGroup read(wire::GroupRecord::Reader from) {
  return {ActorId{from.getSpawn().getActors()[0]},
          wire::read(from.getName()),
          wire::keep(from.getSpawn()),
          DriverId{from.getDriver()},
          wire::read(from.getRequest()),
          wire::read_ids<ActorId>(from.getMembers()),
          wire::read_ids<ActorId>(from.getLeaving()),
          from.getHired()};
}

void write(wire::ActorRecord::Builder to, const Actor& actor, const placement::Position& position) {
  write(to.initState(), actor);
  if (actor.actor_group) to.setActorGroup(raw(actor.actor_group->id));
  to.setRank(actor.rank);
  to.setDriver(raw(actor.driver));
  to.setLessee(raw(actor.lessee));
  wire::write(to.initRequest(), actor.request);
  to.setOrder(actor.order);
  to.setHasProcess(actor.has_process);
  to.setDue(ticks_of(actor.due));
  wire::write(to.initRendezvous(actor.rendezvous.size()), actor.rendezvous);
  if (actor.kill_reason) to.setKillReason(wire::text(*actor.kill_reason));
  to.setRound(actor.restart_set);
  to.setLastRestart(actor.last_restart);
  to.setLaunched(ticks_of(actor.launched));
  write(to.initAssignment(), position);
}

Actor read(wire::ActorRecord::Reader from) {
  const auto state = from.getState();
  return {.id = ActorId{state.getId()},
          .name = wire::read(state.getName()),
          .type = wire::read(state.getType()),
          .rank = from.getRank(),
          .driver = DriverId{from.getDriver()},
          .retry = state.getRetry(),
          .snapshot = state.getSnapshot(),
          .concurrency = state.getConcurrency(),
          .lessee = ClientId{from.getLessee()},
          .request = wire::read(from.getRequest()),
          .order = from.getOrder(),
          .phase = state.getPhase(),
          .incarnation = state.getIncarnation(),
          .due = time_at(from.getDue()),
          .has_process = from.getHasProcess(),
          .launched = time_at(from.getLaunched()),
          .recalled = state.getRecalled(),
          .rendezvous = wire::read(from.getRendezvous()),
          .node = wire::read(state.getNode()),
          .pid = state.getPid(),
          .address = wire::read(state.getAddress()),
          .endpoint = wire::read(state.getEndpoint()),
          .finished = state.getFinished(),
          .waits_for = wire::read(state.getWaitsFor()),
          .last_death = wire::read(state.getLastDeath()),
          .blamed = wire::read(state.getBlamed()),
          .blamed_are_overdue = state.getBlamedAreOverdue(),
          .restart_set = from.getRound(),
          .last_restart = from.getLastRestart(),
          .kill_reason = from.hasKillReason() ? std::optional(wire::read(from.getKillReason()))
                                              : std::nullopt};
}

void write(wire::Assignment::Builder to, const placement::Position& position) {
  to.setNode(raw(position.node));
  to.setBundle(position.bundle);
  auto gpus = to.initGpus(position.gpus.size());
  for (unsigned i = 0; i < gpus.size(); ++i) gpus.set(i, position.gpus[i]);
}

placement::Position read(wire::Assignment::Reader from) {
  placement::Position position{NodeId{from.getNode()}, {}, from.getBundle()};
  for (const std::uint32_t gpu : from.getGpus()) position.gpus.push_back(gpu);
  return position;
}

}  // namespace rlrun::head
