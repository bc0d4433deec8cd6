#include "runtime/head/control/actor_scheduler.hpp"

#include <algorithm>
#include <ranges>

namespace rlrun::head {
namespace {

placement::RequestId request_id_of(ActorId actor) { return placement::RequestId{raw(actor)}; }

placement::RequestInfo request_info_of(const Actor& actor) {
  const auto request_kind = !actor.is_leased()              ? placement::RequestKind::lasting
                            : actor.spawn().getFirstLease() ? placement::RequestKind::first_lease
                                                            : placement::RequestKind::further_lease;
  return {request_id_of(actor.id), actor.name, actor.order, request_kind,
          std::max(actor.spawn().getDepth() - 1, 0)};
}

/// Returns each rank's torch.distributed environment variables, except MASTER_PORT. All of `ranks`
/// must already be placed on nodes.
std::vector<Environment> rendezvous_of(const std::vector<Actor*>& ranks,
                                       const std::string& master) {
  std::map<NodeId, std::size_t> on_node;
  std::vector<Environment> variables;
  variables.reserve(ranks.size());
  for (const Actor* actor : ranks) {
    variables.push_back({{"RANK", std::to_string(actor->rank)},
                         {"WORLD_SIZE", std::to_string(actor->group().state->members.size())},
                         {"LOCAL_RANK", std::to_string(on_node[actor->state->assignment.node]++)},
                         {"MASTER_ADDR", master}});
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    variables[i]["LOCAL_WORLD_SIZE"] = std::to_string(on_node[ranks[i]->state->assignment.node]);
  }
  return variables;
}

}  // namespace

ActorScheduler::ActorScheduler(Journal& journal, Tables tables, placement::Scheduler& scheduler,
                               PlacementGroupManager& placement_groups, Duration join_timeout,
                               OnInfeasible on_infeasible)
    : journal_(journal),
      tables_(tables),
      scheduler_(scheduler),
      placement_groups_(placement_groups),
      join_timeout_(join_timeout),
      on_infeasible_(std::move(on_infeasible)) {}

void ActorScheduler::restore_nodes() {
  for (const Membership::Member* node : tables_.nodes.all()) {
    scheduler_.add_node(node->offer);
    if (node->alive) continue;
    scheduler_.remove_node(node->id());
    await_return(*node);
  }
}

void ActorScheduler::restore_assignments(const ActorTable::Restored& restored) {
  for (Actor* actor : restored.living) {
    actor->state.restore(&Actor::State::assignment,
                         scheduler_.restore(request_info_of(*actor), actor->state->request,
                                            restored.positions.at(actor->id)));
    if (actor->state->has_process) tables_.clients.add(actor->client());
  }
}

void ActorScheduler::add_node(const Membership::Member& node) {
  scheduler_.add_node(node.offer, !node.formerly.empty());
  if (!node.formerly.empty()) scheduler_.hand_over(node.formerly.back(), node.id());
  decide_soon();
}

void ActorScheduler::await_return(const Membership::Member& node) {
  if (node.left || tables_.nodes.heir_of(node.id()) != nullptr) return;
  scheduler_.expect(node.offer);
  journal_.after(join_timeout_, [this, id = node.id()] {
    scheduler_.stop_expecting(id);
    decide_soon();
  });
}

std::vector<ActorId> ActorScheduler::remove_node(const Membership::Member& node) {
  std::vector<ActorId> lost;
  await_return(node);
  for (const placement::RequestId request_id : scheduler_.remove_node(node.id())) {
    Actor& actor = *tables_.actor_table.find(ActorId{raw(request_id)});
    actor.state.modify().assignment = {};
    if (actor.state->has_process || !actor.state->rendezvous.empty()) {
      lost.push_back(actor.id);
    } else if (actor.is_due) {
      start(actor);
    }
  }
  decide_soon();
  return lost;
}

void ActorScheduler::resend_commands(NodeId node) {
  for (const placement::RequestId request_id : scheduler_.tenants(node)) {
    send_command(*tables_.actor_table.find(ActorId{raw(request_id)}));
  }
}

void ActorScheduler::follow_node(placement::Filter& filter) const {
  if (const Membership::Member* heir = tables_.nodes.heir_of(filter.node)) filter.node = heir->id();
}

void ActorScheduler::start(Actor& actor) {
  actor.is_due = true;
  waiting_.insert(actor.id);
  if (scheduler_.knows(request_id_of(actor.id))) return start_if_placed(actor);
  placement::Filter& filter = actor.state.modify().request.filter;
  follow_node(filter);
  // Guarantee S1: if a restarting actor asked for a specific node and that node is gone, drop the
  // constraint so that the actor can run elsewhere.
  if (actor.state->incarnation > 0 && tables_.nodes.find(filter.node) == nullptr) filter.node = {};
  scheduler_.ask(request_info_of(actor), actor.state->request);
  decide_soon();
}

void ActorScheduler::decide_soon() {
  if (!std::exchange(deciding_, true)) journal_.post([this] { decide(); });
}

void ActorScheduler::decide() {
  deciding_ = false;
  const placement::Decisions decisions = scheduler_.decide();
  const auto actor_of = [&](placement::RequestId request_id) {
    return tables_.actor_table.find(ActorId{raw(request_id)});
  };
  for (const auto& [request_id, grant] : decisions.granted) {
    Actor* actor = actor_of(request_id);
    if (actor == nullptr) continue;
    actor->state.modify().assignment = grant;
  }
  for (const auto& [request_id, grant] : decisions.granted) {
    Actor* actor = actor_of(request_id);
    actor != nullptr ? start_if_placed(*actor) : placement_groups_.settle(request_id, std::nullopt);
  }
  for (const auto& [request_id, reason] : decisions.refused) {
    Actor* actor = actor_of(request_id);
    if (actor == nullptr) placement_groups_.settle(request_id, reason);
    if (actor != nullptr && actor->is_due) on_infeasible_(*actor, reason);
  }
  for (const placement::RequestId group : decisions.dissolved)
    placement_groups_.on_dissolved(group);
  for (const placement::RequestId request_id : decisions.waiting) {
    Actor* actor = actor_of(request_id);
    if (actor == nullptr || !actor->is_due) continue;
    actor->waits_for = scheduler_.reason(request_id);
    tables_.actor_table.publish(*actor);
  }
  for (const placement::RequestId request_id : decisions.recalled) {
    Actor* worker = actor_of(request_id);
    if (worker == nullptr) continue;
    worker->state.modify().recalled = true;
    tables_.actor_table.publish(*worker);
  }
}

bool ActorScheduler::can_start(const Actor& actor) const {
  return actor.is_due && scheduler_.is_granted(request_id_of(actor.id));
}

void ActorScheduler::start_if_placed(Actor& actor) {
  if (!can_start(actor)) return;
  if (!actor.spawn().getCollective()) return launch(actor);
  actor.waits_for = "it waits for the other ranks of its group";
  start_collective(actor.group());
}

void ActorScheduler::start_collective(const ActorGroup& actor_group) {
  std::vector<Actor*> ranks;
  // An actor group starts only when every rank is ready. Check the highest rank first: it is ready
  // last, so the loop usually ends early.
  for (const ActorId id : actor_group.state->members | std::views::reverse) {
    Actor* actor = tables_.actor_table.find(id);
    if (actor == nullptr || actor->state->phase == Phase::DEAD) continue;
    if (!can_start(*actor)) return;
    ranks.push_back(actor);
  }
  if (ranks.empty()) return;
  std::ranges::reverse(ranks);
  const Membership::Member& master = *tables_.nodes.find(ranks.front()->state->assignment.node);
  const auto variables = rendezvous_of(ranks, master.offer.node.address);
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    ranks[i]->state.modify().rendezvous = variables[i];
  }
  launch(*ranks.front());
}

void ActorScheduler::on_port_reserved(const Actor& first, std::uint16_t port) {
  for (const ActorId id : first.group().state->members) {
    Actor* actor = tables_.actor_table.find(id);
    if (actor == nullptr || !can_start(*actor) || actor->state->rendezvous.empty()) continue;
    actor->state.modify().rendezvous["MASTER_PORT"] = std::to_string(port);
    launch(*actor);
  }
}

void ActorScheduler::launch(Actor& actor) {
  waiting_.erase(actor.id);
  actor.is_due = false;
  actor.last_lines.clear();
  tables_.clients.add(actor.client());
  Actor::State& state = actor.state.modify();
  state.has_process = true;
  state.launched = journal_.now();
  state.phase = Phase::STARTING;
  state.node = tables_.nodes.find(state.assignment.node)->offer.node.hostname;
  if (!std::exchange(actor.waits_for, {}).empty()) tables_.actor_table.publish(actor);
  send_command(actor);
}

void ActorScheduler::send_command(const Actor& actor) {
  if (!actor.state->has_process || actor.state->phase == Phase::ALIVE) return;
  tables_.clients.send(link::daemon_client(actor.state->assignment.node),
                       [&](wire::Builder message) {
                         if (actor.state->phase == Phase::STARTING)
                           return write(message.initStartWorker(), actor);
                         message.initStopWorker().setActor(raw(actor.id));
                         message.getStopWorker().setNumber(actor.state->incarnation);
                       });
}

void ActorScheduler::write(wire::StartWorker::Builder start, const Actor& actor) {
  const wire::Spawn::Reader spawn = actor.spawn();
  Environment environment = wire::read(spawn.getEnvironment());
  environment.insert(actor.state->rendezvous.begin(), actor.state->rendezvous.end());
  start.setActor(raw(actor.id));
  start.setIncarnation(actor.state->incarnation);
  start.setRank(actor.rank);
  start.setName(wire::text(actor.name));
  start.setDriver(raw(actor.driver));
  const Drivers::Driver& driver = *tables_.drivers.find(actor.driver);
  start.setProgram(*driver.program);
  start.setOrigin(driver.files(tables_.nodes));
  start.setConstructor(spawn.getConstructor());
  start.setArguments(spawn.getArguments());
  wire::write(start.initGpuIds(actor.state->assignment.gpu_ids.size()),
              actor.state->assignment.gpu_ids);
  start.setCpus(actor.state->request.resources.cpus);
  wire::write(start.initEnvironment(environment.size()), environment);
  start.setConcurrency(actor.concurrency);
  start.setMaxOpenCalls(actor.max_open_calls);
  start.setDepth(spawn.getDepth());
  start.setCollective(spawn.getCollective());
  start.setSaves(actor.snapshot);
  if (const auto snapshot = tables_.snapshots.find(actor.id)) start.setSnapshot(*snapshot);
  start.setCallLimit(spawn.getCallLimit());
  if (spawn.hasService()) start.setService(spawn.getService());
  if (actor.rank > 0 && spawn.getService().getProbesFirstRankOnly())
    start.getService().setProbe("");
  if (spawn.hasPython()) start.setPython(spawn.getPython());
}

void ActorScheduler::stop(Actor& actor) {
  actor.is_due = false;
  Actor::State& state = actor.state.modify();
  state.rendezvous.clear();
  if (std::exchange(state.phase, Phase::STOPPING) != Phase::STOPPING) send_command(actor);
}

void ActorScheduler::release(Actor& actor) {
  tables_.gpu_meter.on_process_end(actor);
  Actor::State& state = actor.state.modify();
  if (std::exchange(state.has_process, false)) tables_.clients.remove(actor.client());
  state.pid = 0;
}

void ActorScheduler::withdraw(Actor& actor) {
  actor.is_due = false;
  waiting_.erase(actor.id);
  scheduler_.withdraw(request_id_of(actor.id));
  decide_soon();
}

void ActorScheduler::set_lent(ActorId worker, bool lent) {
  scheduler_.set_lent(request_id_of(worker), lent);
  decide_soon();
}

std::map<std::string, std::string> ActorScheduler::refresh_waiting() {
  std::map<std::string, std::string> others = placement_groups_.waiting();
  for (const ActorId id : waiting_) {
    Actor& actor = *tables_.actor_table.find(id);
    const std::string reason = scheduler_.reason(request_id_of(id));
    if (reason.empty()) continue;
    actor.waits_for = reason;
    if (actor.is_leased()) others.emplace("a worker for " + actor.type, reason);
  }
  return others;
}

}  // namespace rlrun::head
