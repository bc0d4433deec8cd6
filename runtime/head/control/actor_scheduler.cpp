#include "runtime/head/control/actor_scheduler.hpp"

#include <algorithm>
#include <ranges>

namespace rlrun::head {
namespace {

placement::Ticket ticket_of(ActorId actor) { return placement::Ticket{raw(actor)}; }

placement::Asker asker_of(const Actor& actor) {
  const auto tenure = !actor.is_leased()              ? placement::Tenure::lasting
                      : actor.spawn().getFirstLease() ? placement::Tenure::first_lease
                                                      : placement::Tenure::further_lease;
  return {ticket_of(actor.id), actor.name, actor.order, tenure,
          std::max(actor.spawn().getDepth() - 1, 0)};
}

/// What torch.distributed reads, but for the port. All of `ranks` have seats.
std::vector<Environment> rendezvous_of(const std::vector<Actor*>& ranks,
                                       const std::string& master) {
  std::map<NodeId, std::size_t> on_node;
  std::vector<Environment> variables;
  variables.reserve(ranks.size());
  for (const Actor* actor : ranks) {
    variables.push_back({{"RANK", std::to_string(actor->rank)},
                         {"WORLD_SIZE", std::to_string(actor->team->members.size())},
                         {"LOCAL_RANK", std::to_string(on_node[actor->seat.node]++)},
                         {"MASTER_ADDR", master}});
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    variables[i]["LOCAL_WORLD_SIZE"] = std::to_string(on_node[ranks[i]->seat.node]);
  }
  return variables;
}

}  // namespace

Staffing::Staffing(Books& books, OnHopeless on_hopeless)
    : books_(books),
      on_hopeless_(std::move(on_hopeless)),
      scheduler_(books.cluster.expected_nodes, books.cluster.pools),
      reservations_(books.journal, scheduler_, [this] { decide_soon(); }) {
  books_.journal.declare(Kind::ACTOR, std::bind_front(&Staffing::describe, this));
}

bool Staffing::describe(std::uint64_t id, wire::Record::Builder record) {
  const Actor* actor = roster_.find(ActorId{id});
  if (actor == nullptr) return false;
  head::write(record.initActor(), *actor);
  head::write(record.getActor().initSeat(), scheduler_.position(ticket_of(actor->id)));
  return true;
}

void Staffing::restore(const Records& records, const std::vector<Actor*>& living) {
  for (const Membership::Member* node : books_.nodes.all()) {
    scheduler_.add_node(node->offer);
    if (node->alive) continue;
    scheduler_.remove_node(node->id());
    await_return(*node);
  }
  books_.last_order = std::max(books_.last_order, reservations_.restore(records));
  for (Actor* actor : living) {
    const auto seat = records.of(Kind::ACTOR).at(raw(actor->id))->getActor().getSeat();
    actor->seat = scheduler_.restore(asker_of(*actor), actor->request, read(seat));
    if (actor->has_process) books_.clients.add(actor->client());
  }
  // The handles to a group may all have gone while there was no head.
  std::vector<ObjectId> tokens;
  for (const placement::Ticket group : reservations_.resume())
    tokens.push_back(ObjectId{raw(group)});
  books_.keeper.keep(tokens, {});
  books_.keeper.let_go(tokens);
}

void Staffing::add_node(const Membership::Member& node) {
  scheduler_.add_node(node.offer, !node.formerly.empty());
  if (!node.formerly.empty()) scheduler_.hand_over(node.formerly.back(), node.id());
  decide_soon();
}

void Staffing::await_return(const Membership::Member& node) {
  if (node.left || books_.nodes.heir_of(node.id()) != nullptr) return;
  scheduler_.expect(node.offer);
  books_.journal.after(books_.cluster.join_timeout, [this, id = node.id()] {
    scheduler_.stop_expecting(id);
    decide_soon();
  });
}

std::vector<ActorId> Staffing::remove_node(const Membership::Member& node) {
  std::vector<ActorId> lost;
  await_return(node);
  for (const placement::Ticket ticket : scheduler_.remove_node(node.id())) {
    Actor& actor = *roster_.find(ActorId{raw(ticket)});
    actor.seat = {};
    if (actor.has_process || !actor.rendezvous.empty()) {
      lost.push_back(actor.id);
    } else if (actor.is_due) {
      start(actor);
    }
  }
  decide_soon();
  return lost;
}

void Staffing::remind(NodeId node) {
  for (const placement::Ticket ticket : scheduler_.tenants(node)) {
    instruct(*roster_.find(ActorId{raw(ticket)}));
  }
}

void Staffing::follow_node(placement::Filter& filter) const {
  if (const Membership::Member* heir = books_.nodes.heir_of(filter.node)) filter.node = heir->id();
}

void Staffing::start(Actor& actor) {
  actor.is_due = true;
  waiting_.insert(actor.id);
  if (scheduler_.knows(ticket_of(actor.id))) return start_if_seated(actor);
  follow_node(actor.request.filter);
  // S1: a restarted actor goes to another node if its own is gone.
  if (actor.incarnation > 0 && books_.nodes.find(actor.request.filter.node) == nullptr) {
    actor.request.filter.node = {};
  }
  roster_.touch(actor);
  scheduler_.ask(asker_of(actor), actor.request);
  decide_soon();
}

void Staffing::decide_soon() {
  if (!std::exchange(deciding_, true)) books_.journal.post([this] { decide(); });
}

void Staffing::decide() {
  deciding_ = false;
  const placement::Decisions decisions = scheduler_.decide();
  const auto actor_of = [&](placement::Ticket ticket) {
    return roster_.find(ActorId{raw(ticket)});
  };
  for (const auto& [ticket, grant] : decisions.granted) {
    Actor* actor = actor_of(ticket);
    if (actor == nullptr) continue;
    actor->seat = grant;
    roster_.touch(*actor);
  }
  for (const auto& [ticket, grant] : decisions.granted) {
    Actor* actor = actor_of(ticket);
    actor != nullptr ? start_if_seated(*actor) : reservations_.settle(ticket, std::nullopt);
  }
  for (const auto& [ticket, reason] : decisions.refused) {
    Actor* actor = actor_of(ticket);
    if (actor == nullptr) reservations_.settle(ticket, reason);
    if (actor != nullptr && actor->is_due) on_hopeless_(*actor, reason);
  }
  for (const placement::Ticket group : decisions.dissolved) reservations_.on_dissolved(group);
  for (const placement::Ticket ticket : decisions.waiting) {
    Actor* actor = actor_of(ticket);
    if (actor == nullptr || !actor->is_due) continue;
    actor->waits_for = scheduler_.reason(ticket);
    roster_.publish(*actor);
  }
  for (const placement::Ticket ticket : decisions.recalled) {
    Actor* worker = actor_of(ticket);
    if (worker == nullptr) continue;
    worker->recalled = true;
    roster_.publish(*worker);
  }
}

bool Staffing::can_start(const Actor& actor) const {
  return actor.is_due && scheduler_.is_granted(ticket_of(actor.id));
}

void Staffing::start_if_seated(Actor& actor) {
  if (!can_start(actor)) return;
  if (!actor.spawn().getCollective()) return launch(actor);
  actor.waits_for = "it waits for the other ranks of its group";
  start_collective(*actor.team);
}

void Staffing::start_collective(const Team& team) {
  std::vector<Actor*> ranks;
  // From the last, which is the last to be ready.
  for (const ActorId id : team.members | std::views::reverse) {
    Actor* actor = roster_.find(id);
    if (actor == nullptr || actor->phase == Phase::DEAD) continue;
    if (!can_start(*actor)) return;
    ranks.push_back(actor);
  }
  if (ranks.empty()) return;
  std::ranges::reverse(ranks);
  const Membership::Member& master = *books_.nodes.find(ranks.front()->seat.node);
  const auto variables = rendezvous_of(ranks, master.offer.node.address);
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    ranks[i]->rendezvous = variables[i];
    roster_.touch(*ranks[i]);
  }
  launch(*ranks.front());
}

void Staffing::on_port_reserved(const Actor& first, std::uint16_t port) {
  for (const ActorId id : first.team->members) {
    Actor* actor = roster_.find(id);
    if (actor == nullptr || !can_start(*actor) || actor->rendezvous.empty()) continue;
    actor->rendezvous["MASTER_PORT"] = std::to_string(port);
    launch(*actor);
  }
}

void Staffing::launch(Actor& actor) {
  waiting_.erase(actor.id);
  actor.is_due = false;
  actor.has_process = true;
  actor.launched = books_.journal.now();
  actor.phase = Phase::STARTING;
  actor.node = books_.nodes.find(actor.seat.node)->offer.node.hostname;
  actor.last_lines.clear();
  books_.clients.add(actor.client());
  std::exchange(actor.waits_for, {}).empty() ? roster_.touch(actor) : roster_.publish(actor);
  instruct(actor);
}

void Staffing::instruct(const Actor& actor) {
  if (!actor.has_process || actor.phase == Phase::ALIVE) return;
  books_.clients.send(link::daemon_client(actor.seat.node), [&](wire::Builder message) {
    if (actor.phase == Phase::STARTING) return write(message.initStartWorker(), actor);
    message.initStopWorker().setActor(raw(actor.id));
    message.getStopWorker().setNumber(actor.incarnation);
  });
}

void Staffing::write(wire::StartWorker::Builder start, const Actor& actor) {
  const wire::Spawn::Reader spawn = actor.spawn();
  Environment environment = wire::read(spawn.getEnvironment());
  environment.insert(actor.rendezvous.begin(), actor.rendezvous.end());
  start.setActor(raw(actor.id));
  start.setIncarnation(actor.incarnation);
  start.setRank(actor.rank);
  start.setName(wire::text(actor.name));
  start.setDriver(raw(actor.driver));
  const Drivers::Driver& driver = *books_.drivers.find(actor.driver);
  start.setProgram(*driver.program);
  start.setOrigin(driver.files(books_.nodes));
  start.setConstructor(spawn.getConstructor());
  start.setArguments(spawn.getArguments());
  wire::write(start.initGpuIds(actor.seat.gpu_ids.size()), actor.seat.gpu_ids);
  start.setCpus(actor.request.resources.cpus);
  wire::write(start.initEnvironment(environment.size()), environment);
  start.setConcurrency(actor.concurrency);
  start.setDepth(spawn.getDepth());
  start.setCollective(spawn.getCollective());
  start.setSaves(actor.snapshot);
  if (const auto snapshot = books_.snapshots.find(actor.id)) start.setSnapshot(*snapshot);
  start.setCallLimit(spawn.getCallLimit());
  if (spawn.hasService()) start.setService(spawn.getService());
}

void Staffing::stop(Actor& actor) {
  actor.is_due = false;
  actor.rendezvous.clear();
  roster_.touch(actor);
  if (std::exchange(actor.phase, Phase::STOPPING) != Phase::STOPPING) instruct(actor);
}

void Staffing::release(Actor& actor) {
  books_.gpu_meter.on_process_end(actor);
  if (std::exchange(actor.has_process, false)) books_.clients.remove(actor.client());
  actor.pid = 0;
  roster_.touch(actor);
}

void Staffing::vacate(Actor& actor) {
  actor.is_due = false;
  waiting_.erase(actor.id);
  scheduler_.withdraw(ticket_of(actor.id));
  decide_soon();
}

void Staffing::set_lent(ActorId worker, bool lent) {
  scheduler_.set_lent(ticket_of(worker), lent);
  decide_soon();
}

std::map<std::string, std::string> Staffing::refresh_waiting() {
  std::map<std::string, std::string> others = reservations_.waiting();
  for (const ActorId id : waiting_) {
    Actor& actor = *roster_.find(id);
    const std::string reason = scheduler_.reason(ticket_of(id));
    if (reason.empty()) continue;
    actor.waits_for = reason;
    if (actor.is_leased()) others.emplace("a worker for " + actor.type, reason);
  }
  return others;
}

}  // namespace rlrun::head
