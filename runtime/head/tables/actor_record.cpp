#include "runtime/head/tables/actor_record.hpp"

namespace rlrun::head {

void write(wire::ActorState::Builder to, const Actor& actor) {
  to.setId(raw(actor.id));
  to.setName(wire::text(actor.name));
  to.setType(wire::text(actor.type));
  to.setPhase(actor.state->phase);
  to.setIncarnation(actor.state->incarnation);
  to.setNode(wire::text(actor.state->node));
  to.setPid(actor.state->pid);
  if (actor.state->phase == Phase::ALIVE) wire::write(to.initAddress(), actor.state->address);
  to.setRetry(actor.retry);
  to.setLastDeath(wire::text(actor.state->last_death));
  to.setWaitsFor(wire::text(actor.waits_for));
  wire::write(to.initBlamed(actor.state->blamed.size()), actor.state->blamed);
  to.setBlamedAreOverdue(actor.state->blamed_are_overdue);
  if (!actor.state->unsent_answers.empty()) {
    to.setUnsentAnswers(wire::data(actor.state->unsent_answers));
  }
  to.setConcurrency(actor.concurrency);
  to.setMaxOpenCalls(actor.max_open_calls);
  to.setRecalled(actor.state->recalled);
  to.setSnapshot(actor.snapshot);
  to.setIsService(actor.state->actor_group && actor.spawn().hasService());
  if (actor.state->phase == Phase::ALIVE && to.getIsService())
    wire::write(to.initEndpoint(), actor.state->endpoint);
  to.setFinished(actor.state->finished);
}

void write(wire::GroupRecord::Builder to, const ActorGroup::State& actor_group) {
  to.setSpawn(*actor_group.spawn);
  to.setName(wire::text(actor_group.name));
  to.setDriver(raw(actor_group.driver));
  wire::write(to.initRequest(), actor_group.request);
  wire::write(to.initMembers(actor_group.members.size()), actor_group.members);
  wire::write(to.initLeaving(actor_group.leaving.size()), actor_group.leaving);
  to.setHired(actor_group.members_created);
}

ActorGroup::State read(wire::GroupRecord::Reader from) {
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
  if (actor.state->actor_group) to.setActorGroup(raw(actor.group().state->id));
  to.setRank(actor.rank);
  to.setDriver(raw(actor.driver));
  to.setLessee(raw(actor.lessee));
  wire::write(to.initRequest(), actor.state->request);
  to.setOrder(actor.order);
  to.setHasProcess(actor.state->has_process);
  to.setDue(ticks_of(actor.state->due));
  wire::write(to.initRendezvous(actor.state->rendezvous.size()), actor.state->rendezvous);
  if (actor.state->kill_reason) to.setKillReason(wire::text(*actor.state->kill_reason));
  to.setRound(actor.state->restart_set);
  to.setLastRestart(actor.state->last_restart);
  to.setLaunched(ticks_of(actor.state->launched));
  write(to.initAssignment(), position);
}

Actor read(wire::ActorRecord::Reader from, Journal& journal,
           std::shared_ptr<ActorGroup> actor_group) {
  const auto state = from.getState();
  const ActorId id{state.getId()};
  Actor::State fields{.actor_group = std::move(actor_group),
                      .request = wire::read(from.getRequest()),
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
                      .last_death = wire::read(state.getLastDeath()),
                      .blamed = wire::read(state.getBlamed()),
                      .blamed_are_overdue = state.getBlamedAreOverdue(),
                      .unsent_answers = std::string(wire::view(state.getUnsentAnswers())),
                      .restart_set = from.getRound(),
                      .last_restart = from.getLastRestart(),
                      .kill_reason = from.hasKillReason()
                                         ? std::optional(wire::read(from.getKillReason()))
                                         : std::nullopt};
  return {.id = id,
          .name = wire::read(state.getName()),
          .type = wire::read(state.getType()),
          .rank = from.getRank(),
          .driver = DriverId{from.getDriver()},
          .retry = state.getRetry(),
          .snapshot = state.getSnapshot(),
          .concurrency = state.getConcurrency(),
          .max_open_calls = state.getMaxOpenCalls(),
          .lessee = ClientId{from.getLessee()},
          .order = from.getOrder(),
          .state = {journal, id, std::move(fields)},
          .waits_for = wire::read(state.getWaitsFor())};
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
