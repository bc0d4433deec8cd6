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
/// must have assignments.
std::vector<Environment> rendezvous_of(const std::vector<Actor*>& ranks,
                                       const std::string& master) {
  std::map<NodeId, std::size_t> on_node;
  std::vector<Environment> variables;
  variables.reserve(ranks.size());
  for (const Actor* actor : ranks) {
    variables.push_back({{"RANK", std::to_string(actor->rank)},
                         {"WORLD_SIZE", std::to_string(actor->actor_group->members.size())},
                         {"LOCAL_RANK", std::to_string(on_node[actor->assignment.node]++)},
                         {"MASTER_ADDR", master}});
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    variables[i]["LOCAL_WORLD_SIZE"] = std::to_string(on_node[ranks[i]->assignment.node]);
  }
  return variables;
}

}  // namespace

ActorScheduler::ActorScheduler(ClusterState& cluster_state, OnInfeasible on_infeasible)
    : cluster_state_(cluster_state),
      on_infeasible_(std::move(on_infeasible)),
      scheduler_(cluster_state.cluster.expected_nodes, cluster_state.cluster.pools),
      placement_groups_(cluster_state.journal, scheduler_, [this] { decide_soon(); }) {
  cluster_state_.journal.declare(Kind::ACTOR, std::bind_front(&ActorScheduler::describe, this));
}

bool ActorScheduler::describe(std::uint64_t id, wire::Record::Builder record) {
  const Actor* actor = actor_table_.find(ActorId{id});
  if (actor == nullptr) return false;
  head::write(record.initActor(), *actor);
  head::write(record.getActor().initAssignment(), scheduler_.position(request_id_of(actor->id)));
  return true;
}

void ActorScheduler::restore(const Records& records, const std::vector<Actor*>& living) {
  for (const Membership::Member* node : cluster_state_.nodes.all()) {
    scheduler_.add_node(node->offer);
    if (node->alive) continue;
    scheduler_.remove_node(node->id());
    await_return(*node);
  }
  cluster_state_.last_order =
      std::max(cluster_state_.last_order, placement_groups_.restore(records));
  for (Actor* actor : living) {
    const auto assignment = records.of(Kind::ACTOR).at(raw(actor->id))->getActor().getAssignment();
    actor->assignment =
        scheduler_.restore(request_info_of(*actor), actor->request, read(assignment));
    if (actor->has_process) cluster_state_.clients.add(actor->client());
  }
  // All handles to a placement group may have been dropped while the head was down. Holding and
  // releasing its token makes the directory free it in that case.
  std::vector<ObjectId> tokens;
  for (const placement::RequestId group : placement_groups_.resume())
    tokens.push_back(ObjectId{raw(group)});
  cluster_state_.directory_api.keep(tokens, {});
  cluster_state_.directory_api.let_go(tokens);
}

void ActorScheduler::add_node(const Membership::Member& node) {
  scheduler_.add_node(node.offer, !node.formerly.empty());
  if (!node.formerly.empty()) scheduler_.hand_over(node.formerly.back(), node.id());
  decide_soon();
}

void ActorScheduler::await_return(const Membership::Member& node) {
  if (node.left || cluster_state_.nodes.heir_of(node.id()) != nullptr) return;
  scheduler_.expect(node.offer);
  cluster_state_.journal.after(cluster_state_.cluster.join_timeout, [this, id = node.id()] {
    scheduler_.stop_expecting(id);
    decide_soon();
  });
}

std::vector<ActorId> ActorScheduler::remove_node(const Membership::Member& node) {
  std::vector<ActorId> lost;
  await_return(node);
  for (const placement::RequestId request_id : scheduler_.remove_node(node.id())) {
    Actor& actor = *actor_table_.find(ActorId{raw(request_id)});
    actor.assignment = {};
    if (actor.has_process || !actor.rendezvous.empty()) {
      lost.push_back(actor.id);
    } else if (actor.is_due) {
      start(actor);
    }
  }
  decide_soon();
  return lost;
}

void ActorScheduler::remind(NodeId node) {
  for (const placement::RequestId request_id : scheduler_.tenants(node)) {
    instruct(*actor_table_.find(ActorId{raw(request_id)}));
  }
}

void ActorScheduler::follow_node(placement::Filter& filter) const {
  if (const Membership::Member* heir = cluster_state_.nodes.heir_of(filter.node))
    filter.node = heir->id();
}

void ActorScheduler::start(Actor& actor) {
  actor.is_due = true;
  waiting_.insert(actor.id);
  if (scheduler_.knows(request_id_of(actor.id))) return start_if_placed(actor);
  follow_node(actor.request.filter);
  // S1: a restarted actor goes to another node if its own is gone.
  if (actor.incarnation > 0 && cluster_state_.nodes.find(actor.request.filter.node) == nullptr) {
    actor.request.filter.node = {};
  }
  actor_table_.touch(actor);
  scheduler_.ask(request_info_of(actor), actor.request);
  decide_soon();
}

void ActorScheduler::decide_soon() {
  if (!std::exchange(deciding_, true)) cluster_state_.journal.post([this] { decide(); });
}

void ActorScheduler::decide() {
  deciding_ = false;
  const placement::Decisions decisions = scheduler_.decide();
  const auto actor_of = [&](placement::RequestId request_id) {
    return actor_table_.find(ActorId{raw(request_id)});
  };
  for (const auto& [request_id, grant] : decisions.granted) {
    Actor* actor = actor_of(request_id);
    if (actor == nullptr) continue;
    actor->assignment = grant;
    actor_table_.touch(*actor);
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
    actor_table_.publish(*actor);
  }
  for (const placement::RequestId request_id : decisions.recalled) {
    Actor* worker = actor_of(request_id);
    if (worker == nullptr) continue;
    worker->recalled = true;
    actor_table_.publish(*worker);
  }
}

bool ActorScheduler::can_start(const Actor& actor) const {
  return actor.is_due && scheduler_.is_granted(request_id_of(actor.id));
}

void ActorScheduler::start_if_placed(Actor& actor) {
  if (!can_start(actor)) return;
  if (!actor.spawn().getCollective()) return launch(actor);
  actor.waits_for = "it waits for the other ranks of its group";
  start_collective(*actor.actor_group);
}

void ActorScheduler::start_collective(const ActorGroup& actor_group) {
  std::vector<Actor*> ranks;
  // Check the highest rank first: it is ready last, so the loop ends early.
  for (const ActorId id : actor_group.members | std::views::reverse) {
    Actor* actor = actor_table_.find(id);
    if (actor == nullptr || actor->phase == Phase::DEAD) continue;
    if (!can_start(*actor)) return;
    ranks.push_back(actor);
  }
  if (ranks.empty()) return;
  std::ranges::reverse(ranks);
  const Membership::Member& master = *cluster_state_.nodes.find(ranks.front()->assignment.node);
  const auto variables = rendezvous_of(ranks, master.offer.node.address);
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    ranks[i]->rendezvous = variables[i];
    actor_table_.touch(*ranks[i]);
  }
  launch(*ranks.front());
}

void ActorScheduler::on_port_reserved(const Actor& first, std::uint16_t port) {
  for (const ActorId id : first.actor_group->members) {
    Actor* actor = actor_table_.find(id);
    if (actor == nullptr || !can_start(*actor) || actor->rendezvous.empty()) continue;
    actor->rendezvous["MASTER_PORT"] = std::to_string(port);
    launch(*actor);
  }
}

void ActorScheduler::launch(Actor& actor) {
  waiting_.erase(actor.id);
  actor.is_due = false;
  actor.has_process = true;
  actor.launched = cluster_state_.journal.now();
  actor.phase = Phase::STARTING;
  actor.node = cluster_state_.nodes.find(actor.assignment.node)->offer.node.hostname;
  actor.last_lines.clear();
  cluster_state_.clients.add(actor.client());
  std::exchange(actor.waits_for, {}).empty() ? actor_table_.touch(actor)
                                             : actor_table_.publish(actor);
  instruct(actor);
}

void ActorScheduler::instruct(const Actor& actor) {
  if (!actor.has_process || actor.phase == Phase::ALIVE) return;
  cluster_state_.clients.send(link::daemon_client(actor.assignment.node),
                              [&](wire::Builder message) {
                                if (actor.phase == Phase::STARTING)
                                  return write(message.initStartWorker(), actor);
                                message.initStopWorker().setActor(raw(actor.id));
                                message.getStopWorker().setNumber(actor.incarnation);
                              });
}

void ActorScheduler::write(wire::StartWorker::Builder start, const Actor& actor) {
  const wire::Spawn::Reader spawn = actor.spawn();
  Environment environment = wire::read(spawn.getEnvironment());
  environment.insert(actor.rendezvous.begin(), actor.rendezvous.end());
  start.setActor(raw(actor.id));
  start.setIncarnation(actor.incarnation);
  start.setRank(actor.rank);
  start.setName(wire::text(actor.name));
  start.setDriver(raw(actor.driver));
  const Drivers::Driver& driver = *cluster_state_.drivers.find(actor.driver);
  start.setProgram(*driver.program);
  start.setOrigin(driver.files(cluster_state_.nodes));
  start.setConstructor(spawn.getConstructor());
  start.setArguments(spawn.getArguments());
  wire::write(start.initGpuIds(actor.assignment.gpu_ids.size()), actor.assignment.gpu_ids);
  start.setCpus(actor.request.resources.cpus);
  wire::write(start.initEnvironment(environment.size()), environment);
  start.setConcurrency(actor.concurrency);
  start.setDepth(spawn.getDepth());
  start.setCollective(spawn.getCollective());
  start.setSaves(actor.snapshot);
  if (const auto snapshot = cluster_state_.snapshots.find(actor.id)) start.setSnapshot(*snapshot);
  start.setCallLimit(spawn.getCallLimit());
  if (spawn.hasService()) start.setService(spawn.getService());
}

void ActorScheduler::stop(Actor& actor) {
  actor.is_due = false;
  actor.rendezvous.clear();
  actor_table_.touch(actor);
  if (std::exchange(actor.phase, Phase::STOPPING) != Phase::STOPPING) instruct(actor);
}

void ActorScheduler::release(Actor& actor) {
  cluster_state_.gpu_meter.on_process_end(actor);
  if (std::exchange(actor.has_process, false)) cluster_state_.clients.remove(actor.client());
  actor.pid = 0;
  actor_table_.touch(actor);
}

void ActorScheduler::vacate(Actor& actor) {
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
    Actor& actor = *actor_table_.find(id);
    const std::string reason = scheduler_.reason(request_id_of(id));
    if (reason.empty()) continue;
    actor.waits_for = reason;
    if (actor.is_leased()) others.emplace("a worker for " + actor.type, reason);
  }
  return others;
}

}  // namespace rlrun::head
