#include "runtime/head/staffing.hpp"

#include <algorithm>
#include <ranges>

namespace rlrun::head {
namespace {

placement::Ticket ticket_of(ActorId actor) { return placement::Ticket{raw(actor)}; }

placement::Tenure tenure_of(const Actor& actor) {
  if (actor.lessee == LinkId{}) return placement::Tenure::lasting;
  return actor.spawn->getFirstLease() ? placement::Tenure::first_lease
                                      : placement::Tenure::further_lease;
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
                         {"MASTER_ADDR", master.empty() ? "127.0.0.1" : master}});
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    variables[i]["LOCAL_WORLD_SIZE"] = std::to_string(on_node[ranks[i]->seat.node]);
  }
  return variables;
}

}  // namespace

void Staffing::add_node(const placement::Offer& offer) {
  scheduler_.add_node(offer);
  decide_soon();
}

std::vector<ActorId> Staffing::remove_node(NodeId node) {
  scheduler_.remove_node(node);
  decide_soon();
  // Ranks that had a seat there, and were waiting for the others, must ask again.
  for (const ActorId id : std::set(waiting_)) {
    if (Actor& actor = *roster_.find(id); actor.is_due && actor.seat.node == node) {
      io_.post([this, id] {
        if (Actor* same = roster_.find(id); same != nullptr && same->is_due) start(*same);
      });
    }
  }
  const auto entry = residents_.extract(node);
  if (!entry) return {};
  return {entry.mapped().begin(), entry.mapped().end()};
}

void Staffing::start(Actor& actor) {
  actor.is_due = true;
  waiting_.insert(actor.id);
  if (scheduler_.knows(ticket_of(actor.id))) return start_if_seated(actor);
  // S1: a restarted actor goes to another node if its own is gone.
  if (actor.incarnation > 0 && nodes_.find(actor.request.filter.node) == nullptr) {
    actor.request.filter.node = {};
  }
  if (actor.order == 0) actor.order = reservations_.next_order();
  scheduler_.ask({ticket_of(actor.id), actor.name, actor.order, tenure_of(actor),
                  std::max(actor.spawn->getDepth() - 1, 0)},
                 actor.request);
  decide_soon();
}

void Staffing::decide_soon() {
  if (!std::exchange(deciding_, true)) io_.post([this] { decide(); });
}

void Staffing::decide() {
  deciding_ = false;
  const placement::Decisions decisions = scheduler_.decide();
  const auto actor_of = [&](placement::Ticket ticket) {
    return roster_.find(ActorId{raw(ticket)});
  };
  for (const auto& [ticket, grant] : decisions.granted) {
    if (Actor* actor = actor_of(ticket)) actor->seat = grant;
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
  if (!actor.spawn->getCollective()) return launch(actor);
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
  const auto variables = rendezvous_of(
      ranks, wire::read(nodes_.find(ranks.front()->seat.node)->join->getAddress().getHost()));
  for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i]->rendezvous = variables[i];
  launch(*ranks.front());
}

void Staffing::on_port_reserved(const Actor& first, std::uint16_t port) {
  for (const ActorId id : first.team->members) {
    Actor* actor = roster_.find(id);
    if (actor == nullptr || !can_start(*actor)) continue;
    actor->rendezvous["MASTER_PORT"] = std::to_string(port);
    launch(*actor);
  }
}

void Staffing::launch(Actor& actor) {
  const Membership::Member& node = *nodes_.find(actor.seat.node);
  residents_[node.id()].insert(actor.id);
  waiting_.erase(actor.id);
  actor.is_due = false;
  actor.has_process = true;
  actor.phase = Phase::STARTING;
  actor.node = node.offer.node.hostname;
  if (!std::exchange(actor.waits_for, {}).empty()) roster_.publish(actor);

  Environment environment = wire::read(actor.spawn->getEnvironment());
  environment.merge(std::exchange(actor.rendezvous, {}));
  io_.send(node.link, [&](wire::Builder message) {
    auto start = message.initStartWorker();
    start.setActor(raw(actor.id));
    start.setIncarnation(actor.incarnation);
    start.setRank(actor.rank);
    start.setName(wire::text(actor.name));
    start.setDriver(raw(actor.driver));
    start.setProgram(*drivers_.find(actor.driver)->program);
    start.setConstructor(actor.spawn->getConstructor());
    start.setArguments(actor.spawn->getArguments());
    wire::write(start.initGpuIds(actor.seat.gpu_ids.size()), actor.seat.gpu_ids);
    start.setCpus(actor.request.resources.cpus);
    wire::write(start.initEnvironment(environment.size()), environment);
    start.setConcurrency(actor.concurrency);
    start.setDepth(actor.spawn->getDepth());
    start.setCollective(actor.spawn->getCollective());
  });
}

void Staffing::stop(Actor& actor) {
  actor.is_due = false;
  const bool asked = std::exchange(actor.phase, Phase::STOPPING) == Phase::STOPPING;
  if (asked || !actor.has_process) return;
  if (const Membership::Member* node = nodes_.find(actor.seat.node)) {
    io_.send(node->link, [&](wire::Builder message) { message.setKill(raw(actor.id)); });
  }
}

void Staffing::release(Actor& actor) {
  if (const auto node = residents_.find(actor.seat.node); node != residents_.end()) {
    node->second.erase(actor.id);
  }
  actor.has_process = false;
  actor.pid = 0;
}

void Staffing::vacate(Actor& actor) {
  actor.is_due = false;
  waiting_.erase(actor.id);
  scheduler_.withdraw(ticket_of(actor.id));
  decide_soon();
  // The other ranks may have been waiting for this one.
  if (actor.spawn->getCollective()) {
    io_.post([this, team = actor.team] { start_collective(*team); });
  }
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
    if (actor.lessee != LinkId{}) others.emplace("a worker for " + actor.type, reason);
  }
  return others;
}

}  // namespace rlrun::head
