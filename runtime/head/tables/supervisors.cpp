#include "runtime/head/tables/supervisors.hpp"

#include <fmt/format.h>

namespace rlrun::head {
namespace {

using Strategy = wire::Supervise::Strategy;

RestartBudget::Spec budget_of(wire::Supervise::Reader spec) {
  return {spec.getMaxRestarts(), Duration{spec.getWithin()}, Duration{spec.getBackoff()}};
}

}  // namespace

Supervisors::Supervisors(Journal& journal) : journal_(journal) {
  journal_.declare(Kind::SUPERVISOR, std::bind_front(&Supervisors::describe, this));
}

bool Supervisors::describe(std::uint64_t id, wire::Record::Builder record) const {
  const auto found = supervisors_.find(SupervisorId{id});
  if (found == supervisors_.end()) return false;
  const Supervisor& supervisor = found->second;
  auto to = record.initSupervisor();
  to.setSpec(*supervisor.spec);
  to.setOrder(supervisor.order);
  to.setOrphaned(supervisor.orphaned);
  const auto& spent = supervisor.budget.spent();
  auto restarts = to.initRestarts(spent.size());
  for (unsigned i = 0; i < restarts.size(); ++i) restarts.set(i, ticks_of(spent[i]));
  return true;
}

std::uint64_t Supervisors::restore(const Records& records) {
  std::uint64_t last_order = 0;
  for (const auto& [id, record] : records.of(Kind::SUPERVISOR)) {
    const auto from = record->getSupervisor();
    std::deque<TimePoint> spent;
    for (const std::int64_t ticks : from.getRestarts()) spent.push_back(time_at(ticks));
    supervisors_.emplace(
        SupervisorId{id},
        Supervisor{wire::keep(from.getSpec()), from.getOrder(),
                   RestartBudget(budget_of(from.getSpec()), spent), from.getOrphaned()});
    last_order = std::max(last_order, from.getOrder());
  }
  for (const auto& [id, supervisor] : supervisors_) {
    const auto [parent, order] = supervisor.place();
    if (parent != SupervisorId{}) supervisors_.at(parent).children[order] = id;
  }
  return last_order;
}

std::optional<Failure> Supervisors::add(wire::Supervise::Reader spec, std::uint64_t order) {
  const SupervisorId id{spec.getId()};
  if (supervisors_.contains(id)) return std::nullopt;
  const SupervisorId parent{spec.getParent()};
  if (parent != SupervisorId{}) {
    if (!supervisors_.contains(parent)) return Failure{.text = "the supervisor's parent is gone"};
    int depth = 1;
    for (auto up = parent; up != SupervisorId{}; up = supervisors_.at(up).place().supervisor) {
      ++depth;
    }
    if (depth > wire::kMaxNesting) {
      return Failure{
          .text = fmt::format("supervisors nest deeper than the limit of {}", wire::kMaxNesting)};
    }
    supervisors_.at(parent).children[order] = id;
  }
  supervisors_.emplace(id, Supervisor{wire::keep(spec), order, RestartBudget(budget_of(spec))});
  journal_.touch(Kind::SUPERVISOR, id);
  return std::nullopt;
}

void Supervisors::orphan_all_of(DriverId driver) {
  std::vector<SupervisorId> orphans;
  for (auto& [id, supervisor] : supervisors_) {
    if (DriverId{supervisor.spec->getDriver()} != driver) continue;
    supervisor.orphaned = true;
    journal_.touch(Kind::SUPERVISOR, id);
    orphans.push_back(id);
  }
  for (const SupervisorId id : orphans) end_if_idle(id);
}

void Supervisors::end_if_idle(SupervisorId id) {
  const auto found = supervisors_.find(id);
  if (found == supervisors_.end() || !found->second.orphaned || !found->second.children.empty()) {
    return;
  }
  journal_.touch(Kind::SUPERVISOR, id);
  release(supervisors_.extract(found).mapped().place());
}

void Supervisors::adopt(Place place, ActorId actor) {
  if (place.supervisor == SupervisorId{}) return;
  supervisors_.at(place.supervisor).children[place.order] = actor;
}

void Supervisors::release(Place place) {
  const auto found = supervisors_.find(place.supervisor);
  if (found == supervisors_.end()) return;
  found->second.children.erase(place.order);
  end_if_idle(place.supervisor);
}

Supervisors::RestartDecision Supervisors::on_death(Place place, TimePoint now, NodeId lost_node) {
  RestartDecision decision;
  for (;;) {
    Supervisor& supervisor = supervisors_.at(place.supervisor);
    const int most = supervisor.spec->getMaxRestarts();
    if (const auto restart = supervisor.budget.spend(now, lost_node)) {
      journal_.touch(Kind::SUPERVISOR, place.supervisor);
      decision.text +=
          fmt::format(" ({}restart {} of {})", decision.text.empty() ? "" : "its parent's ",
                      restart->count, most);
      decision.actors = restart_freely(place);
      decision.restart_after = restart->delay;
      return decision;
    }
    decision.text += decision.text.empty()
                         ? fmt::format(", and its supervisor has used all {} restarts", most)
                         : fmt::format(", and that one's parent all {}", most);
    place = supervisor.place();
    if (place.supervisor != SupervisorId{}) continue;
    for (const auto& [order, child] : supervisor.children) collect(child, decision.actors);
    return decision;
  }
}

std::vector<ActorId> Supervisors::restart_freely(Place place) {
  const Supervisor& supervisor = supervisors_.at(place.supervisor);
  const Strategy strategy = supervisor.spec->getStrategy();
  const auto& children = supervisor.children;
  auto child = strategy == Strategy::ONE_FOR_ALL ? children.begin() : children.find(place.order);
  const auto end = strategy == Strategy::ONE_FOR_ONE ? std::next(child) : children.end();
  std::vector<ActorId> actors;
  for (; child != end; ++child) collect(child->second, actors);
  return actors;
}

void Supervisors::collect(const Child& child, std::vector<ActorId>& actors) {
  if (const auto* actor = std::get_if<ActorId>(&child)) return actors.push_back(*actor);
  const SupervisorId id = std::get<SupervisorId>(child);
  Supervisor& supervisor = supervisors_.at(id);
  supervisor.budget.refill();
  journal_.touch(Kind::SUPERVISOR, id);
  for (const auto& [order, below] : supervisor.children) collect(below, actors);
}

std::optional<Strategy> Supervisors::strategy_of(SupervisorId id) const {
  const auto found = supervisors_.find(id);
  if (found == supervisors_.end()) return std::nullopt;
  return found->second.spec->getStrategy();
}

void Supervisors::write(wire::Status::Builder status) const {
  auto list = status.initSupervisors(supervisors_.size());
  for (unsigned index = 0; const auto& [id, supervisor] : supervisors_) {
    list[index].setSpec(*supervisor.spec);
    list[index].setOrder(supervisor.order);
    list[index++].setRestarts(supervisor.budget.used(journal_.now()));
  }
}

}  // namespace rlrun::head
