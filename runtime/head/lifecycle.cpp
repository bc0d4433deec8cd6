#include "runtime/head/lifecycle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace rlrun::head {
namespace {

std::string quote(const std::string& last_lines) {
  std::string quoted = last_lines.empty() ? "" : "; its last lines:";
  for (const std::string& line : split(last_lines, '\n')) {
    if (!line.empty()) quoted += "\n    " + printable(line);
  }
  return quoted;
}

}  // namespace

Lifecycle::Lifecycle(link::Io& io, const Membership& nodes, Drivers& drivers, Roster& roster,
                     Keeper& keeper, std::size_t expected_nodes)
    : io_(io),
      drivers_(drivers),
      roster_(roster),
      keeper_(keeper),
      staffing_(io, nodes, drivers, roster, expected_nodes,
                [this](Actor& actor, const std::string& reason) {
                  actor.last_death = fmt::format("{} cannot start: it {}{}{}", actor.name, reason,
                                                 actor.last_death.empty() ? "" : ". Before that, ",
                                                 actor.last_death);
                  end(actor);
                }) {}

void Lifecycle::begin(Actor& actor) {
  keeper_.keep(wire::objects_in(actor.spawn->getArguments()));
  if (Supervisor* supervisor = supervisor_of(actor)) supervisor->policy.add(actor.id);
  staffing_.start(actor);
}

std::optional<RestartPolicy::Strategy> Lifecycle::strategy_of(SupervisorId supervisor) const {
  const auto found = supervisors_.find(supervisor);
  return found == supervisors_.end() ? std::nullopt
                                     : std::optional(found->second.policy.spec().strategy);
}

void Lifecycle::supervise(wire::Supervise::Reader spec) {
  const RestartPolicy policy({static_cast<RestartPolicy::Strategy>(spec.getStrategy()),
                              spec.getMaxRestarts(), Duration{spec.getWithin()},
                              Duration{spec.getBackoff()}});
  supervisors_.emplace(SupervisorId{spec.getId()}, Supervisor{DriverId{spec.getDriver()}, policy});
}

Lifecycle::Supervisor* Lifecycle::supervisor_of(const Actor& actor) {
  const auto found = supervisors_.find(actor.supervisor);
  return found == supervisors_.end() ? nullptr : &found->second;
}

void Lifecycle::kill(ActorId id, const std::string& why, Action done) {
  Actor* actor = roster_.find(id);
  if (actor == nullptr || actor->phase == Phase::DEAD) return done();
  actor->on_end.push_back(std::move(done));
  if (!actor->doom) actor->doom = fmt::format("{} {}", actor->name, why);
  if (Supervisor* supervisor = supervisor_of(*actor)) supervisor->policy.remove(id);
  staffing_.stop(*actor);
  if (!actor->has_process) end(*actor);
}

void Lifecycle::end_driver(DriverId driver, Action done) {
  const std::vector<ActorId> actors = roster_.made_by(driver);
  const Action one_less = [this, driver, done = std::move(done),
                           left = std::make_shared<std::size_t>(actors.size() + 1)] {
    if (--*left > 0) return;
    roster_.forget(driver);
    staffing_.reservations().release_all_of(driver);
    std::erase_if(supervisors_, [&](const auto& entry) { return entry.second.driver == driver; });
    done();
  };
  for (const ActorId id : actors) {
    kill(id, "ended with its driver", [this, one_less] { io_.post(one_less); });
  }
  one_less();
}

void Lifecycle::on_report(NodeId node, wire::WorkerReport::Reader report) {
  Actor* actor = roster_.find(ActorId{report.getActor()});
  if (actor == nullptr || !actor->has_process || actor->seat.node != node) return;
  if (report.isStarted()) actor->pid = report.getStarted();
  if (report.getPort() != 0 && actor->phase == Phase::STARTING) {
    staffing_.on_port_reserved(*actor, report.getPort());
  }
  if (report.isReady() && actor->phase == Phase::STARTING) {
    actor->phase = Phase::ALIVE;
    actor->address = wire::read(report.getReady());
    roster_.publish(*actor);
    if (actor->lessee != LinkId{}) return;
    drivers_.tell(actor->driver,
                  {actor->incarnation == 0 ? "start" : "restart", actor->name, actor->node,
                   fmt::format("incarnation {}, process {}", actor->incarnation, actor->pid)});
  }
  if (report.isExited()) {
    on_exit(*actor, {wire::read(report.getExited().getHow()),
                     wire::read(report.getExited().getLastLines())});
  }
}

void Lifecycle::on_node_lost(NodeId node, const std::string& why) {
  for (const ActorId id : staffing_.remove_node(node)) {
    on_exit(*roster_.find(id), {.how = "was lost with its node: " + why, .its_own = false});
  }
}

void Lifecycle::on_exit(Actor& actor, const Death& death) {
  staffing_.release(actor);
  if (actor.phase != Phase::STOPPING) return on_death(actor, death);
  Supervisor* supervisor = supervisor_of(actor);
  if (supervisor == nullptr || supervisor->awaited.erase(actor.id) == 0) return end(actor);
  if (supervisor->awaited.empty()) finish_round(*supervisor);
}

void Lifecycle::on_death(Actor& actor, const Death& death) {
  Supervisor* supervisor = supervisor_of(actor);
  std::optional<RestartPolicy::Decision> decision;
  std::string verdict;
  if (supervisor != nullptr) {
    const int budget = supervisor->policy.spec().max_restarts;
    decision = supervisor->policy.on_death(actor.id, io_.now());
    verdict = decision ? fmt::format(" (restart {} of {})", decision->count, budget)
                       : fmt::format(", and its supervisor has used all {} restarts", budget);
  }
  const std::string cause = fmt::format("{} on {} {}{}{}", actor.name, actor.node, death.how,
                                        verdict, quote(death.last_lines));
  actor.last_death = cause;
  actor.died_first = death.its_own;
  drivers_.tell(actor.driver, {"death", actor.name, actor.node, cause});
  if (supervisor == nullptr) return end(actor);

  for (const ActorId id : decision ? decision->children : supervisor->policy.children()) {
    Actor& child = *roster_.find(id);
    if (id != actor.id && child.phase != Phase::STOPPING) {
      child.last_death = fmt::format("{} was stopped because {}", child.name, cause);
      child.died_first = false;
    }
    if (!decision) {
      child.doom =
          id == actor.id ? cause : fmt::format("{} was stopped because {}", child.name, cause);
    }
    dismiss(*supervisor, child);
  }
  if (decision) supervisor->delay = decision->delay;
  if (supervisor->awaited.empty()) finish_round(*supervisor);
}

void Lifecycle::dismiss(Supervisor& supervisor, Actor& actor) {
  if (actor.phase == Phase::STOPPING) return;
  supervisor.leaving.push_back(actor.id);
  if (actor.has_process) supervisor.awaited.insert(actor.id);
  staffing_.stop(actor);
}

void Lifecycle::finish_round(Supervisor& supervisor) {
  for (const ActorId id : std::exchange(supervisor.leaving, {})) {
    Actor* actor = roster_.find(id);
    if (actor == nullptr || actor->phase == Phase::DEAD) continue;
    if (actor->doom) {
      end(*actor);
    } else {
      restart(*actor, supervisor.delay);
    }
  }
}

void Lifecycle::restart(Actor& actor, Duration delay) {
  ++actor.incarnation;
  actor.phase = Phase::PENDING;
  actor.waits_for = "it is restarting";
  roster_.publish(actor);
  io_.after(delay, [this, id = actor.id, incarnation = actor.incarnation] {
    Actor* same = roster_.find(id);
    if (same != nullptr && same->phase == Phase::PENDING && same->incarnation == incarnation) {
      staffing_.start(*same);
    }
  });
}

void Lifecycle::end(Actor& actor) {
  if (Supervisor* supervisor = supervisor_of(actor)) supervisor->policy.remove(actor.id);
  if (actor.doom) actor.last_death = *actor.doom;
  actor.phase = Phase::DEAD;
  actor.waits_for.clear();
  staffing_.vacate(actor);
  keeper_.let_go(wire::objects_in(actor.spawn->getArguments()));
  roster_.publish(actor);
  const std::vector<Action> waiters = std::exchange(actor.on_end, {});
  roster_.retire(actor);
  for (const Action& waiter : waiters) waiter();
}

}  // namespace rlrun::head
