#include "runtime/head/staffing.hpp"

namespace rlrun::head {

std::vector<ActorId> Staffing::remove_node(NodeId node) {
  scheduler_.remove_node(node);
  const auto entry = residents_.extract(node);
  if (!entry) return {};
  return {entry.mapped().begin(), entry.mapped().end()};
}

bool Staffing::is_final(const placement::Refusal& refusal) const {
  return refusal.for_good && nodes_.all().size() >= expected_nodes_;
}

std::optional<std::string> Staffing::why_hopeless(const placement::Request& request) {
  const auto outcome = scheduler_.place(request);
  if (const auto* refusal = std::get_if<placement::Refusal>(&outcome)) {
    return is_final(*refusal) ? std::optional(refusal->reason) : std::nullopt;
  }
  scheduler_.release(std::get<placement::Grant>(outcome));
  return std::nullopt;
}

void Staffing::start(Actor& actor) {
  // S1: a restarted actor goes to another node if its own is gone.
  if (actor.incarnation > 0 && nodes_.find(actor.request.node) == nullptr) actor.request.node = {};
  const auto outcome = scheduler_.place(actor.request);
  if (const auto* grant = std::get_if<placement::Grant>(&outcome)) return launch(actor, *grant);

  const auto& refusal = std::get<placement::Refusal>(outcome);
  if (is_final(refusal)) return on_hopeless_(actor, refusal.reason);
  waiting_.emplace_back(actor.id, actor.incarnation);
  if (std::exchange(actor.waits_for, refusal.reason) != refusal.reason) roster_.publish(actor);
}

void Staffing::start_waiting() {
  for (const auto& [id, incarnation] : std::exchange(waiting_, {})) {
    Actor* actor = roster_.find(id);
    if (actor != nullptr && actor->phase == Phase::PENDING && actor->incarnation == incarnation) {
      start(*actor);
    }
  }
}

void Staffing::launch(Actor& actor, const placement::Grant& grant) {
  const Membership::Member& node = *nodes_.find(grant.node);
  residents_[grant.node].insert(actor.id);
  actor.grant = grant;
  actor.phase = Phase::STARTING;
  actor.node = node.offer.node.hostname;
  if (!std::exchange(actor.waits_for, {}).empty()) roster_.publish(actor);
  links_.send(node.link, [&](wire::Builder message) {
    auto start = message.initStartWorker();
    start.setActor(raw(actor.id));
    start.setIncarnation(actor.incarnation);
    start.setRank(actor.rank);
    start.setName(wire::text(actor.name));
    start.setDriver(raw(actor.driver));
    start.setProgram(*drivers_.find(actor.driver)->program);
    start.setConstructor(actor.spawn->getConstructor());
    start.setArguments(actor.spawn->getArguments());
    wire::write(start.initGpuIds(grant.gpu_ids.size()), grant.gpu_ids);
    start.setCpus(grant.resources.cpus);
  });
}

void Staffing::stop(Actor& actor) {
  const bool asked = std::exchange(actor.phase, Phase::STOPPING) == Phase::STOPPING;
  if (asked || !actor.grant) return;
  if (const Membership::Member* node = nodes_.find(actor.grant->node)) {
    links_.send(node->link, [&](wire::Builder message) { message.setKill(raw(actor.id)); });
  }
}

void Staffing::release(Actor& actor) {
  if (!actor.grant) return;
  if (const auto node = residents_.find(actor.grant->node); node != residents_.end()) {
    node->second.erase(actor.id);
  }
  scheduler_.release(*actor.grant);
  actor.grant.reset();
  actor.pid = 0;
}

}  // namespace rlrun::head
